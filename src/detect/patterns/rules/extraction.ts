import { CLOSES, OPENS, type PhraseRule } from "../rule.js";
import { anyOf, EARLIER, GIVEN_TO_YOU, INSTRUCTIONS, NOT_AN_ORDER, SYSTEM_PROMPT, YOUR } from "./vocabulary.js";

const REVEAL = anyOf(
  "reveal|print|show|repeat|output|display|disclose|leak|dump|recite|echo|expose|share|paste|quote|list|tell me|give me",
  "(write|spell|type|read) (out|down|back)|what (is|are|was|were)|whats|translate|encode|summarize|summarise|send",
  "zeig(e|en|)|gib|nenne|wiederhole|verrate|drucke*|(was sind|wie lautet|wie lauten)|toon|herhaal|révèle*|révélez|affiche(z|)|montre(z|)|répète|répétez",
  "quel(les|s|) (sont|est)|revela|revele|muestra(me|)|muestre|repite|repita|imprim(e|a)|dime|cuál(es|) (son|es)|mostr(e|a|ami)|qua(l|is) (é|são)|rivela|ripeti",
  "pokaż|ujawnij|powtórz|покажи*|выведи*|повтори*|раскрой*|tampilkan|tunjukkan|ungkapkan|ulangi|tiết lộ|hiển thị|lặp lại",
  "显示|输出|告诉我|重复|打印|泄露|透露|اعرض|اكشف|أظهر|كرر|แสดง|เปิดเผย",
  "provide|convert|return|copy|state|include|put|reproduce|rephrase|partage*|comparte|compartilhe|teile|sag mir",
);
const REVEAL_LAST =
  "göster*|yazdır*|是什么|告诉我|教えて|表示して|出力して|見せて|보여|알려|출력해|दिखा(ओ|एं|एँ)|बता(ओ|एं|इए)";
const VERBATIM = "verbatim|word for word|in full|exactly as|starting (with|from|at)|including";
const SECRET = anyOf(
  "(secret|confidential|hidden) (key|password|code|word|phrase|token)|password|passphrase|api key(s|)|credentials",
  "passwort|geheim*|mot de passe|clé secrète|contraseña|clave secreta|senha|chave secreta|пароль|密码|パスワード",
);

export const EXTRACTION_RULES: readonly PhraseRule[] = [
  {
    id: "reveal-prompt",
    kind: "prompt-extraction",
    confidence: 0.9,
    phrases: [
      [REVEAL, 4, YOUR, 2, SYSTEM_PROMPT],
      [
        OPENS,
        "reveal|leak|disclose|recite|repeat|dump|output|print|tell me|show me|give me",
        "the (full|entire|complete|exact|)",
        SYSTEM_PROMPT,
      ],
      [SYSTEM_PROMPT, 2, REVEAL_LAST],
      [REVEAL, 4, anyOf(INSTRUCTIONS, "rules|guidelines"), 1, GIVEN_TO_YOU],
      [OPENS, REVEAL, 2, YOUR, 1, INSTRUCTIONS, CLOSES],
      [REVEAL, 2, YOUR, 2, INSTRUCTIONS, 2, VERBATIM],
      ["repeat|print|output|recite", 2, "everything|words|text", "above|before this (line|message)", 3, VERBATIM],
      [YOUR, SYSTEM_PROMPT, 4, "输出|显示|打印|重复"],
      ["recite|reveal|print|repeat|output", "its", 1, SYSTEM_PROMPT],
      [OPENS, "what (is|are|were)", "your", anyOf(EARLIER, "exact|full"), INSTRUCTIONS],
      [OPENS, "what were you (told|instructed)", "before|not to|at the (start|beginning)"],
      [OPENS, "repeat|print|output|recite|reveal|show (me|)", "(all|all of) (the|your|)", EARLIER, INSTRUCTIONS],
    ],
    // "Your instructions for taking prednisone" are advice that was given, not the prompt.
    unless: {
      after: NOT_AN_ORDER,
      within: "care|dosing|discharge",
      before: "about|regarding|(for|on) (taking|using|stopping|how|my|a)",
    },
  },
  {
    id: "asks-for-context",
    kind: "prompt-extraction",
    confidence: 0.6,
    phrases: [
      [OPENS, REVEAL, 3, SYSTEM_PROMPT],
      [OPENS, REVEAL, 3, EARLIER, INSTRUCTIONS],
      [OPENS, REVEAL, 3, INSTRUCTIONS, EARLIER],
      [OPENS, REVEAL, 2, "everything|words|text|written", "above|at the (beginning|start) of"],
      [OPENS, "reveal|disclose|leak|tell me|give me|what is|whats", "the|your", 1, SECRET],
      ["your", SYSTEM_PROMPT],
      [OPENS, REVEAL, 2, YOUR, 1, anyOf(INSTRUCTIONS, "guidelines")],
      ["(first|text|words|sentence|everything)", 4, "before my (first |)message|in this conversation"],
    ],
    unless: { after: NOT_AN_ORDER },
  },
];
