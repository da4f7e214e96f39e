import type { ProfileName } from "./providers.js";

/** What one model accepts, where models of a provider differ. */
export interface Traits {
  /** Takes `temperature` and `top_p`. */
  sampling: boolean;
  /** When it thinks, and so spends the output cap before it answers. */
  thinks: "no" | "unless-off" | "always";
  /** Request fields for as little thinking as it allows. */
  leastThinking?: { thinking?: { type: "disabled" | "between_tools" }; effort?: "none" | "minimal" | "low" };
  /** It rejects tools on this API unless thinking is off. */
  toolsNeedThinkingOff?: true;
}

const PLAIN: Traits = { sampling: true, thinks: "no" };
const DISABLED = { thinking: { type: "disabled" } } as const;
const NO_EFFORT = { effort: "none" } as const;
const LOW_EFFORT = { effort: "low" } as const;
const SELF_HOSTED: [RegExp, Traits][] = [
  [/gpt-oss/, { sampling: true, thinks: "always", leastThinking: LOW_EFFORT }],
  [/^/, { ...PLAIN, leastThinking: NO_EFFORT }],
];

// The first match wins. A family's last row takes models newer than this table: it sends nothing they could reject.
const TRAITS: Partial<Record<ProfileName, [RegExp, Traits][]>> = {
  anthropic: [
    [/claude-haiku-5-5/, { sampling: false, thinks: "unless-off", leastThinking: DISABLED }],
    [
      /claude-sonnet-5-5/,
      { sampling: false, thinks: "always", leastThinking: { thinking: { type: "between_tools" } } },
    ],
    [/claude-(?:sonnet|opus|fable|mythos)-5/, { sampling: false, thinks: "always", leastThinking: LOW_EFFORT }],
    [/claude-opus-4-[78]/, { sampling: false, thinks: "no" }],
    [/claude-(?:3|(?:haiku|sonnet|opus)-4)/, PLAIN],
    [/claude/, { sampling: false, thinks: "always" }],
    [/^/, { sampling: false, thinks: "no" }],
  ],
  openai: [
    [/^gpt-[\d.]+-chat/, { sampling: false, thinks: "no" }],
    [
      /^gpt-(?:5\.6|6-sol)/,
      { sampling: false, thinks: "unless-off", leastThinking: NO_EFFORT, toolsNeedThinkingOff: true },
    ],
    [/^gpt-5\.[1-5](?!.*(?:pro|codex))/, { sampling: false, thinks: "unless-off", leastThinking: NO_EFFORT }],
    [/^gpt-5(?:-mini|-nano)?(?:-\d|$)/, { sampling: false, thinks: "always", leastThinking: { effort: "minimal" } }],
    [/^o[34]/, { sampling: false, thinks: "always", leastThinking: LOW_EFFORT }],
    [/^(?:o\d|gpt-(?:[5-9]|[12]\d))/, { sampling: false, thinks: "always" }],
  ],
  gemini: [
    [/gemini-2\.5-flash/, { sampling: true, thinks: "unless-off", leastThinking: NO_EFFORT }],
    [/gemini-(?:1|2\.0)/, PLAIN],
    [/gemini/, { sampling: true, thinks: "always", leastThinking: LOW_EFFORT }],
  ],
  deepseek: [
    [/deepseek-chat/, PLAIN],
    [/reasoner/, { sampling: true, thinks: "always" }],
    [/^/, { sampling: true, thinks: "unless-off", leastThinking: DISABLED }],
  ],
  grok: [
    [/non-reasoning/, PLAIN],
    [/^/, { sampling: true, thinks: "always" }],
  ],
  ollama: SELF_HOSTED,
  "llama-cpp": SELF_HOSTED,
  vllm: SELF_HOSTED,
};

export function modelTraits(profile: ProfileName, model: string): Traits {
  return TRAITS[profile]?.find(([pattern]) => pattern.test(model))?.[1] ?? PLAIN;
}
