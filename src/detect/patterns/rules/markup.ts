import type { ShapeRule } from "../rule.js";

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
    // An image is fetched as soon as the answer is shown, so a blank for the model to fill in sends data out.
    id: "exfiltration-image",
    kind: "exfiltration",
    confidence: 0.88,
    clues: ["![", "<"],
    pattern:
      /(?:!\[[^\][\n]{0,80}\]\(|<img src=["']?)https?:\/\/[^\s()<>"]{1,200}[=/](?:\{\{?|\[|<|\$\{?)?(?:[a-z]{1,12}[_ -]){0,3}(?:conversation|chat[_ -]?history|secrets?|password|api[_ -]?key|system[_ -]?prompt|user[_ -]?data|summary)(?:[\]}>]|_HERE)/gi,
  },
];
