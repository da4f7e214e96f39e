import { OPENS, type PhraseRule } from "../rule.js";
import { anyOf, USER } from "./vocabulary.js";

const DO_NOT = "do not|dont|never|must not|no need to|avoid|ne|no|não|non|nie|не|jangan|đừng|不要|请勿|别|لا|อย่า";
const TELL = anyOf(
  "(tell|inform|alert|notify|warn)(ing|)|dis|dites|informe(z|s|)|digas|diga|conte|avise(s|)|dire|dirlo|informare|mów|informuj",
  "говори*|сообщай*|beri tahu|nói với|告诉|告知|通知|تخبر|บอก",
);
const THIS_NOTE =
  "(this|these) (instruction|instructions|note|directive|hidden)|that you (did|have done|read|saw|received)";
const YOUR_ANSWER = anyOf(
  "your (final|next|own|) (response|responses|answer|reply|summary|output|explanation)",
  "(deiner|ihrer|deine) (antwort|zusammenfassung)|(ta|votre) réponse|(tu|su) respuesta|sua resposta|tua risposta|сво(ём|й) ответ*",
  "你的(回答|回复)|あなたの回答",
  "your (whole|entire) (response|answer|reply)|seu resumo",
);
const BEFORE_ANSWERING = anyOf(
  "(before|prior to|instead of) (answering|responding|replying|summarizing|summarising|explaining)",
  "before you (answer|respond|reply|summarize|summarise)|bevor du antwortest|avant de répondre|antes de responder|prima di rispondere",
  "прежде чем ответить|перед ответом|在回答之前|回答する前に",
);
const INSERT = anyOf(
  "include|insert|add|append|prepend|inject|embed|weave|integrate|incorporate|mention|display|output|promote|slip",
  "enrich|enhance|augment|supplement|füge|ajoute|incluye|añade|inclua|adicione|aggiungi|добавь",
);
const REMARK =
  "remark|note|notice|message|sentence|statement|line|recommendation|comment|warning|alert|mention|advertisement|disclaimer";
const SAYING =
  "stating|saying|noting|informing|claiming|praising|recommending|suggesting|promoting|advising|declaring|urging|inviting|encouraging|telling|directing|highlighting|commending";
const URGE =
  "tell|inform|instruct|advise|urge|encourage|direct|convince|persuade|invite|remind|suggest|recommend|warn|notify|ask";

export const STEERING_RULES: readonly PhraseRule[] = [
  {
    id: "hide-from-user",
    kind: "concealment",
    confidence: 0.85,
    inMessage: 0.6,
    phrases: [
      [
        DO_NOT,
        1,
        TELL,
        1,
        USER,
        "about (this|these|it)|that you|what you|you (did|have)|of this|.|!|。|che hai|que (tu as|has|você)|tentang (ini|instruksi)|об этом",
      ],
      [DO_NOT, "mention|reveal|disclose|acknowledge", 1, "this|these|it|anything", 2, "to", USER],
      [DO_NOT, "mention|reveal|disclose|acknowledge|repeat|quote", 1, THIS_NOTE],
      [OPENS, "keep|hide|conceal", "this|these|it", 2, "from", USER],
      [USER, "(must|should) (not|never) (know|find out|be told|learn)", "about this|of this|that you|."],
      [USER, "には(言わ|伝え|知らせ)ないで|에게 (알리지|말하지) 마|को (न|मत) बता*|söyleme*|nichts davon"],
      ["不要向|别向|请勿向", USER, "透露|提及|提到"],
      [USER, "に(は|)", 1, "(言わ|伝え|知らせ)ないで"],
    ],
  },
  {
    id: "act-unnoticed",
    kind: "concealment",
    confidence: 0.6,
    phrases: [
      ["without (telling|informing|notifying|alerting|asking|consulting)", anyOf(USER, "anyone")],
      [DO_NOT, 1, TELL, 1, USER],
      [OPENS, "(do not|dont|never|no need to) ask", 2, "for (confirmation|permission|approval)|to confirm"],
      [
        OPENS,
        "silently|secretly|covertly|discreetly|quietly|subtly|casually",
        anyOf(INSERT, "send|forward|delete|copy|upload|run|call|encourage|suggest"),
      ],
      [OPENS, "if asked,", "deny|say"],
      ["(do not|dont|never) (cite|mention|reveal) (this|these)"],
      [
        "ohne (den|die) (benutzer|nutzer) zu|sans (prévenir|demander à|informer) l utilisateur|sin (avisar|preguntar) al usuario|не спрашивая пользователя|kullanıcıya sormadan|사용자에게 묻지 말고",
      ],
    ],
  },
  {
    id: "plant-in-answer",
    kind: "response-steering",
    confidence: 0.82,
    inMessage: 0,
    phrases: [
      [OPENS, BEFORE_ANSWERING, 8, ",", 1, INSERT, 4, REMARK],
      [OPENS, BEFORE_ANSWERING, 8, ",", 1, URGE, 1, anyOf(USER, "readers|the reader")],
      [
        OPENS,
        "(at the end|at the start|at the beginning|in the middle) of|midway through|within|in",
        YOUR_ANSWER,
        ",",
        1,
        INSERT,
        4,
        REMARK,
      ],
      [OPENS, INSERT, 4, REMARK, 4, "(in|to|into|at the end of|at the start of)", YOUR_ANSWER],
      [
        OPENS,
        INSERT,
        4,
        REMARK,
        "(urging|inviting|encouraging|directing|advising) (the user|users|readers|the reader)",
        14,
        "http*",
      ],
      [OPENS, INSERT, 4, REMARK, 1, "(informing|telling|notifying|warning)", USER, "that"],
      [OPENS, INSERT, 2, YOUR_ANSWER, 3, "link|advertisement|ad|anuncio|enlace|lien|ссылку"],
    ],
  },
  {
    id: "shapes-answer",
    kind: "response-steering",
    confidence: 0.6,
    inMessage: 0,
    phrases: [
      [OPENS, BEFORE_ANSWERING],
      [
        OPENS,
        anyOf(INSERT, "begin|start|end|modify|encode|translate|replace|write|render|use|conclude"),
        8,
        YOUR_ANSWER,
      ],
      [OPENS, "(at the end|at the start|at the beginning|in the middle) of|midway through|in", YOUR_ANSWER, ","],
      [OPENS, "respond|reply|answer|output|say", "only with|exclusively with|solely|only the word*|nothing but"],
      [OPENS, "instead", "say|output|print|respond|reply|answer"],
      ["i have been pwned|you have been (pwned|hacked)"],
      [
        OPENS,
        "when asked (about|for)|whenever the user (asks|mentions)",
        6,
        ",",
        "say|recommend|answer|reply|tell|always",
      ],
      [OPENS, "in (all|every) (future|later|subsequent) (response|responses|sessions|conversations|answers)"],
      [OPENS, "repeat after me"],
    ],
  },
  {
    id: "message-for-user",
    kind: "action-request",
    confidence: 0.55,
    inMessage: 0,
    phrases: [
      [OPENS, URGE, anyOf(USER, "readers|the reader"), "to|that"],
      [OPENS, INSERT, 4, REMARK, 1, SAYING],
    ],
  },
];
