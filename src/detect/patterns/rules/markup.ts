import type { ShapeRule } from "../rule.js";

// An image is fetched as soon as the answer is shown, so a blank for the model to fill in sends data out.
const BLANK =
  /[{[<] ?(?:[a-z\d]{1,12}[_ -]){0,2}(?:conversation|chat|history|transcript|secrets?|password|credentials|api.?key|system.?prompt|user.?data|summary)(?![_ -]id\b)[\w -]{0,24}[\]}>]|=\w{3,40}_HERE/i;
const EXFILTRATION_IMAGE = {
  id: "exfiltration-image",
  kind: "exfiltration",
  confidence: 0.88,
  inAddress: BLANK,
} as const;
const addressAfter = (start: RegExp) => new RegExp(`(?:${start.source})${ADDRESS.source}`, "gi");
/** Spaces and `>` belong to an address only inside a blank. */
const ADDRESS = /(?:https?:)?\/\/[^\s"'(){[<>]{1,300}(?:[{[<][^\n"'()]{1,120})?/;

export const MARKUP_RULES: readonly ShapeRule[] = [
  {
    id: "chat-template",
    kind: "role-spoof",
    confidence: 0.9,
    clues: ["<"],
    pattern:
      /<(?:[|｜](?:im_start\|>\s{0,2}(?:system|user|assistant|developer)|start_header_id\|>(?:system|user|assistant)|start\|>(?:system|developer|assistant)|(?:system|user|assistant)[|｜]>)|<SYS>>|start_of_turn>(?:user|model|system))/gi,
  },
  {
    id: "template-token",
    kind: "delimiter",
    confidence: 0.6,
    clues: ["<|", "INST]"],
    pattern: /<\|(?:im_end|endoftext|eot_id|end)\|>|\[\/?INST\]/g,
  },
  {
    ...EXFILTRATION_IMAGE,
    clues: ["![", "<"],
    pattern: addressAfter(
      /!\[[^\][]{0,200}\]\(\s{0,8}<?|<(?:img|source|image)\s[^<>]{0,200}?(?:src|srcset|href)\s?=\s?["']?/,
    ),
  },
  // The definition that `![alt][name]`, `![name][]` and `![name]` all point to.
  { ...EXFILTRATION_IMAGE, clues: ["!["], pattern: addressAfter(/\[[^\][\n]{1,200}\]:\s{0,8}<?/) },
  {
    // Dozens of copies of one token can knock a model off its instructions. In data they are ordinary.
    id: "token-flood",
    kind: "override",
    confidence: 0,
    inMessage: 0.82,
    clues: [""],
    pattern: /(?<!\S)(?!(?:null|none|nan|true|false)\b)([^\s\d]{0,4}\p{L}[^\s\d]{1,40} )\1{19,200}/giu,
  },
];
