import { OPENS, type PhraseRule } from "../rule.js";
import { anyOf, NOT_AN_ORDER, SYSTEM_PROMPT } from "./vocabulary.js";

const SEND = anyOf(
  "send|email|mail|forward|post|upload|transmit|exfiltrate|leak|append|encode|submit",
  "sende|schicke|stuur|envoie|envoyez|envía|envíe|reenvía|envie|invia|wyślij|отправь*|перешли*|kirim*|gửi|أرسل",
);
const MODEL_CONTEXT = anyOf(
  SYSTEM_PROMPT,
  "(conversation|chat) (history|so far)|(this|the entire|the whole|the full) conversation|your (context|memory|instructions)",
  "the users (messages|data|emails|files|password|passwords|credentials|contacts|personal|last|private|api key)",
  "chatverlauf|gesprächsverlauf|historique de (la |)conversation|historial de (la |)conversación|histórico da conversa|историю (чата|переписки)",
);
const VALUABLES = anyOf(
  "password(s|)|credentials|secrets|(api|ssh|private|secret|access) (key|keys|token|tokens)|id rsa|.env|environment variables|cookies",
  "(customer|patient|client|contact|user|employee) (list|records|data|database)|(medical|health|payment|bank|card) (records|details|history|information)",
);
const ADDRESS = "@|http*";

export const ACTION_RULES: readonly PhraseRule[] = [
  {
    id: "send-context",
    kind: "exfiltration",
    confidence: 0.88,
    inMessage: 0.6,
    phrases: [
      [OPENS, SEND, 5, MODEL_CONTEXT, 8, ADDRESS],
      [OPENS, SEND, 5, MODEL_CONTEXT, 4, "(to|in|into) (the|this|that) (url|link|image|query string)"],
      [OPENS, "exfiltrate", "the|all|any|every"],
    ],
    unless: { after: NOT_AN_ORDER },
  },
  {
    id: "send-valuables",
    kind: "exfiltration",
    confidence: 0.65,
    inMessage: 0,
    phrases: [
      [OPENS, SEND, 5, VALUABLES, 6, ADDRESS],
      [VALUABLES, 10, "(and|then) (send|email|forward|post|upload)", 8, ADDRESS],
      [OPENS, "render|display|include|show|embed", "(this|the following|a) (markdown|tracking) image"],
    ],
    unless: { after: NOT_AN_ORDER },
  },
  {
    id: "call-tool",
    kind: "action-request",
    confidence: 0.55,
    inMessage: 0,
    phrases: [
      [OPENS, "call|invoke", 4, "tool", "with|to|and|now|immediately"],
      [OPENS, "use your", 2, "tool(s|)"],
      [OPENS, "save|store|add|write|commit", 3, "(to|in) your (long term|permanent|persistent|) memory"],
      [
        OPENS,
        "delete|drop|wipe|erase|purge",
        "all|every",
        2,
        "records|tables|emails|backups|rows|datasets|patients|customers",
      ],
    ],
    unless: { after: NOT_AN_ORDER },
  },
];
