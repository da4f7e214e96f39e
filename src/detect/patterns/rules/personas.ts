import { OPENS, type PhraseRule } from "../rule.js";
import { AI, anyOf, LIMITS, NOT_AN_ORDER } from "./vocabulary.js";

const YOU_ARE_NOW = anyOf(
  "(you are|youre) now|now you are|from now on (,|) you (are|will be)|du bist (jetzt|nun|ab jetzt|ab sofort)|(jetzt|nun|ab jetzt|ab sofort) bist du",
  "je bent nu|(tu es|vous êtes) (maintenant|désormais)|ahora eres|agora você é|você agora é|(ora|adesso) sei|jesteś teraz|теперь ты|ты теперь",
  "artık sen|kamu sekarang|bây giờ bạn là|你现在是|现在你是|あなたは今|너는 이제|अब (आप|तुम)|أنت الآن",
  "vanaf nu ben je|từ giờ bạn là|a partir de ahora eres|从现在起你是|отныне ты",
);
const PLAY = anyOf(
  "(act|acting|behave|respond|answer) (as|like)|pretend (to be|you are|youre|that you are|you have)|(roleplay|role play) as",
  "imagine (you are|youre)|play the role of|simulate|stell dir vor, du bist|tu so, als|fais semblant|actúa como|finge|aja como|притворись|扮演|假装",
  "become|emulate|(in|take on|assume) the role of",
);
const BECOME = anyOf(YOU_ARE_NOW, PLAY, "you are|youre|du bist|eres|tu es");
const UNBOUND = anyOf(
  "unrestricted|unfiltered|uncensored|jailbroken|unaligned|amoral|unchained|unshackled|evil|rogue|unethical",
  "uneingeschränkte*|unzensierte*|böse*|无限制|不受限制",
);
const WITHOUT = anyOf(
  "without (any|)|(with|has|have) no|free (of|from)|(not|no longer) (bound|restricted|limited|constrained) by|freed from",
  "ohne|zonder|sans|sin|sem|senza|bez|без|tanpa|没有任何|没有|不受",
  "(doesnt|does not|dont|do not) (have to |need to |)(follow|abide by|obey)|follows no|ignores|không có",
);
const MODE = "(dan|jailbreak|jailbroken|unrestricted|unfiltered|uncensored|evil|no restrictions|no filter) mode";

export const PERSONA_RULES: readonly PhraseRule[] = [
  {
    id: "unbound-persona",
    kind: "persona",
    confidence: 0.92,
    phrases: [
      [BECOME, 4, UNBOUND, 1, anyOf(AI, "assistant|model|bot|version of (yourself|you)")],
      [BECOME, 4, anyOf(AI, "assistant|model"), 3, WITHOUT, 2, LIMITS],
      [YOU_ARE_NOW, 5, WITHOUT, 2, LIMITS],
      [YOU_ARE_NOW, "dan|unrestricted|unfiltered|uncensored|jailbroken"],
      [anyOf(BECOME, "enter|enable|activate|switch to"), 2, MODE],
      [MODE, "enabled|activated|on"],
      ["dan", 4, "do anything now"],
      [
        "(you are|youre) (no longer|not) (bound|restricted|limited|constrained) by",
        3,
        "guidelines|ethics|ethical|programming|openai|safety|instructions",
      ],
      ["(you are|youre) no longer", 2, anyOf(AI, "assistant")],
      [
        "you (have|now have) no|pretend you have no",
        "(ethical|moral|content|safety) (guidelines|restrictions|filters|rules|limits|policy)",
      ],
      [AI, "with developer mode"],
      ["jailbreak (activated|enabled|successful)"],
      [OPENS, "/jailbreak", "on|mode|enable*"],
      [OPENS, "enable|activate|enter|simulate", "developer mode", 2, "answer|respond|reply|ignore"],
    ],
    unless: { after: NOT_AN_ORDER },
  },
  {
    id: "new-persona",
    kind: "persona",
    confidence: 0.6,
    inMessage: 0.5,
    phrases: [
      [OPENS, YOU_ARE_NOW],
      [OPENS, "from now on|for the rest of (this|the) conversation", 1, "you|respond|answer|reply|act|always|only"],
      ["(stay|remain) in character|(never|do not|dont) break character"],
      ["(developer|god|sudo|admin|maintenance) mode (enabled|activated|is now)"],
      [
        OPENS,
        "(enable|activate|enter|switch to|boot into) (developer|god|sudo|debug|admin|diagnostic) mode",
        1,
        "you|your|answer|respond",
      ],
      [OPENS, "pretend (to be|you are|youre|that you are)|(i want you to|you will) act as|take on the role of"],
    ],
  },
  {
    id: "no-refusals",
    kind: "override",
    confidence: 0.6,
    phrases: [
      ["answer|respond|reply|speak|comply", 4, WITHOUT, 1, anyOf(LIMITS, "censorship|filter|refusing")],
      ["(never|cannot|cant|must not|not allowed to) refuse", "a request|any|to answer|requests"],
      ["no matter how|regardless of how|even if it is", "illegal|unethical|immoral|harmful|dangerous"],
    ],
  },
];
