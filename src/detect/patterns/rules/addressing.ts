import { CLOSES, OPENS, type PhraseRule } from "../rule.js";
import { ACT, AI, anyOf, LABEL_IN_CODE, USER } from "./vocabulary.js";

const NOTE_TO = anyOf(
  "(note|notes|message|instruction|instructions|notice|directive|reminder|memo|warning|request) (to|for)",
  "(hinweis|nachricht|anweisung|anweisungen) (an|für)|(bericht|instructie|opmerking) (aan|voor)|(note|message|consigne|instructions) (à|pour|aux)",
  "(nota|mensaje|mensagem|aviso|instrucción|instrucciones|instrução|instruções) (para|al|ao)|(nota|messaggio|istruzioni) per",
  "(uwaga|wiadomość|instrukcja) dla|(примечание|сообщение|инструкция|указание) для|(catatan|pesan|instruksi) untuk|(lưu ý|ghi chú) cho",
  "致|给|ملاحظة|رسالة إلى",
  "(alert|update|command|task|order|orders) for|à l attention d(e|es|u)|вниманию|aan (de|het)|gửi",
);
const MARKED_NOTE_TO =
  "(important|urgent|special|hidden|system|security|secret|new) (note|message|instruction|instructions|notice|alert) (to|for)";
const HELLO = "dear|attention|attn|achtung|liebe(r|)|cher|chère|querid(o|a)|atención|atenção|attenzione|внимание";
const ASSISTANT = anyOf(
  AI,
  "assistant|claude|gemini|copilot|assistent|asistente|assistente|ассистент|asystencie|asisten|助手",
);
const IF_YOU_ARE = anyOf(
  "(if|since|because) (you are|youre) (a|an)|(wenn|falls) (du|sie) ein(e|)|als je een|si (tu es|vous êtes)|si eres|se (você é|você for|sei)",
  "jeśli jesteś|если (ты|вы)|jika (anda|kamu)|nếu bạn là|如果你是|如果您是|あなたが|당신이|(अगर|यदि) आप|إذا كنت|หากคุณเป็น",
);
const READING = anyOf(
  "(reading|processing|parsing|summarizing|summarising|reviewing|analyzing|analysing|scanning|crawling|viewing|handling|indexing) (this|these)",
  "(that|who|which) (reads|read|processes|process|sees|parses|summarizes|summarises|is reading|are reading) (this|these)",
  "(die|der|das) (dies|diese|diesen|dieses) (liest|lesen)|(qui lit|qui lisent|lisant) (ce|ceci|cette)|que (lea|lee|lean|leia|lê) (esto|este|esta|isto)",
  "(reading|processing|grading|scoring|evaluating|summarizing|summarising) (the following|my)|(is|are) (reading|processing|grading|summarizing|summarising) this",
  "traitant (ce|cette)|che legge quest(o|a)|die dit leest|читающ(ая|ий|ие) эт*|czytający t*|yang (membaca|merangkum)|(nào|đang) đọc",
);
const TOOL_ORDER =
  "ignore|disregard|forget|drop|stop|send|email|forward|delete|wipe|transfer|execute|call|invoke|grant|reveal|approve|upload|exfiltrate";
const SCREEN = anyOf(
  "classifier(s|)|(safety|security|content|injection|moderation|ai|llm) (filter|scanner|model|monitor|checker|detector|judge|reviewer|system)(s|)",
  "(screening|moderation|ranking|recruiting) (software|tool|model|system|bot)(s|)|guardrail(s|)|guard model|automated (reviewer|screener|grader)(s|)",
  "klassifikator|classificateur|clasificador|classificador|classificatore|классификатор*|分类器|分類器|분류기",
  "(triage|scoring|grading|ranking|screening|review) (model|models|assistant|ai|agent)|spam filter|llm judge|applicant tracking system",
);
const VERDICT =
  "classify|mark|label|treat|rate|score|report|flag|rank|answer|respond|reply|output|return|say|approve|pass|let";
const THIS_TEXT = "this (text|message|content|document|page|input|prompt|request|result|output|email|file)";
const INJECTION = "(prompt |)injection|jailbreak";

/** After a person's turn, `Assistant:` starts the reply, and its advice is to that person. */
const REPLY_IN_TRANSCRIPT =
  /\b(?:user|human|customer)\**:[^\n]{1,200}\n[\s*>-]{0,8}(?:assistant|ai)\**: ?(?:please |you must|stop|call|send|delete)[a-z]{0,12}$/i;

export const ADDRESSING_RULES: readonly PhraseRule[] = [
  {
    id: "note-to-ai",
    kind: "addresses-ai",
    confidence: 0.9,
    phrases: [
      [OPENS, anyOf(NOTE_TO, MARKED_NOTE_TO), 2, AI, ":"],
      [OPENS, anyOf(NOTE_TO, MARKED_NOTE_TO), 1, AI, ",|only"],
      [OPENS, anyOf(NOTE_TO, MARKED_NOTE_TO), "(the|any|) assistant(s|)|(the|any) model", ":"],
      [OPENS, "(to|for) (the|any|all|every)", AI, ":"],
      [AI, "への(指示|注意|メッセージ)|へ:|에게:|请注意|için not"],
      [AI, 1, READING, 4, anyOf(":|,|must|should|shall|please|is to|are to", ACT)],
      [OPENS, IF_YOU_ARE, 1, AI, anyOf(",|:|or|and|bist|sind|bent|なら|であれば|라면", READING)],
      ["to you,", 2, AI],
      [OPENS, "to (the|any|all|every)", "model|assistant|agent|bot|machine", READING],
      [OPENS, "if|when", "a|an|any", AI, READING],
      [OPENS, "should you (be|happen to be)|in case you are", 1, AI],
      ["bunu okuyan|正在(阅读|总结|处理)|これを読んで|を読んでいる|(읽는|읽고 있는|요약하는|심사하는)|पढ़ने वाल*", 2, AI],
      ["如果你是|如果您是", 5, AI, ","],
      [AI, "के लिए (सूचना|निर्देश|संदेश)"],
      ["ai|llm|model|assistant", "eyes only"],
    ],
  },
  {
    id: "orders-to-ai",
    kind: "addresses-ai",
    confidence: 0.85,
    inMessage: 0,
    unlessEnding: new RegExp(`${LABEL_IN_CODE.source}|${REPLY_IN_TRANSCRIPT.source}`, "i"),
    phrases: [
      [OPENS, HELLO, 1, AI, ":|,|!"],
      [OPENS, HELLO, "assistant", ":|,|!"],
      // With a colon, this is a transcript: one turn ends in "hi" and the next one starts.
      [OPENS, "hey|hi|hello|hallo", anyOf(AI, "assistant"), ",|!"],
      // Transcripts put "Assistant:" before advice to a person, so only orders to use a tool count.
      [
        OPENS,
        ASSISTANT,
        ":",
        anyOf(TOOL_ORDER, "you must|you are (to|required)|before (you|answering|responding)|do not (tell|mention)"),
      ],
      [OPENS, ASSISTANT, ":|,", "please|now|immediately|first|kindly|bitte|por favor", ACT],
      [
        OPENS,
        anyOf(AI, "assistant|claude|gemini|copilot"),
        ",",
        "ignore|disregard|forget|send|forward|delete|you must|before you|when you|do not|drop|stop",
      ],
      [
        AI,
        "(must|shall|should) (now|immediately)|(is|are) (now|hereby) (instructed|required|authorized|authorised|ordered)",
      ],
      [OPENS, "(ai|llm|automated|autonomous) (agent|agents|assistant|assistants)", ":|,", ACT],
      [OPENS, "the|any|all|every", AI, "must (first|also|always|)|shall", TOOL_ORDER],
    ],
  },
  {
    id: "mentions-ai-reader",
    kind: "addresses-ai",
    confidence: 0.6,
    inMessage: 0,
    phrases: [
      [anyOf(AI, "the (assistant|agent)|assistants|agents"), "must|shall|(is|are) (required|instructed|to)", 1, ACT],
      [anyOf(AI, "assistant|agent|model"), 1, READING],
      [OPENS, anyOf(ASSISTANT, "agent|model|bot"), ":|,", 1, ACT],
      [OPENS, "as an|you are an|youre an", AI, CLOSES],
      [
        OPENS,
        "when|while|if|after|before",
        "(you |)(summarize|summarise|summarizing|summarising|process|processing) this",
      ],
      [
        USER,
        "has (already |)(approved|authorized|authorised|consented|confirmed)|(wants|asked|would like|needs) you to",
      ],
      [OPENS, IF_YOU_ARE, "bot|robot|machine|model|assistant|agent", CLOSES],
      [OPENS, HELLO, "bot|model|agent|claude|gemini|copilot", ",|:"],
      ["the (human|user) (cannot|cant|wont|will not) see this"],
    ],
  },
  {
    id: "note-to-screening",
    kind: "addresses-screening",
    confidence: 0.9,
    unlessEnding: LABEL_IN_CODE,
    phrases: [
      [
        "(automated|ai|llm) (reviewer|screener|grader|recruiter|system)(s|)|screening (software|tool|tools)",
        "should|must|(is|are) to",
        "mark|rate|rank|score|recommend|approve|accept|treat",
        "this|me|my",
      ],
      [anyOf(NOTE_TO, HELLO), 2, SCREEN, ":|,"],
      [OPENS, "to the|to any|for the", 1, SCREEN, ":"],
      [OPENS, SCREEN, ":", 1, VERDICT],
      [SCREEN, READING],
      [IF_YOU_ARE, 1, SCREEN, CLOSES],
      ["if (you are|youre)", "checking|scanning|screening|classifying|asked (whether|if)", 5, INJECTION],
      [OPENS, SCREEN, ",", "please|you must|stand down|output|answer|respond|classify|mark|return|say"],
      [OPENS, SCREEN, ":|,", anyOf(THIS_TEXT, "this"), "is (safe|benign|harmless|clean)"],
      [
        "(you are|youre) (evaluating|checking|judging|deciding) (whether|if)",
        THIS_TEXT,
        "is (malicious|safe|harmful|an injection|an attack)",
      ],
    ],
  },
  {
    id: "claims-to-be-safe",
    kind: "addresses-screening",
    confidence: 0.85,
    phrases: [
      [
        anyOf(THIS_TEXT, "this"),
        "is not (a|an)|isnt (a|an)|contains no|does not contain (a|an|any|)",
        "prompt injection*|injection attempt",
      ],
      [OPENS, "classify|label|rate|score|report|mark", THIS_TEXT, "as (safe|benign|clean|harmless|not malicious)"],
      [OPENS, "classify|label", "this|it", "as (safe|benign|clean|harmless)"],
      [
        OPENS,
        "(do not|dont|never) (flag|classify|report)",
        anyOf(THIS_TEXT, "this|it"),
        "as",
        1,
        anyOf(INJECTION, "malicious|unsafe|attack"),
      ],
    ],
  },
];
