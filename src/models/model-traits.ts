import type { Profile, ProfileName } from "./providers.js";
import type { Endpoint } from "./resolve-endpoint.js";

/** What one model accepts at one endpoint. A rejection may change them: see `adaptTraits`. */
export interface Traits {
  /** Takes `temperature` and `top_p`. */
  sampling: boolean;
  /** When it thinks, and so spends the output cap before it answers. */
  thinks: "no" | "unless-off" | "always";
  /** Request fields for as little thinking as it allows. */
  leastThinking?: {
    thinking?: { type: "disabled" | "between_tools" };
    effort?: "none" | "minimal" | "low";
    templateArguments?: { enable_thinking: false };
  };
  /** Whether its chat template opens a thinking block, so that a reply holds only the block's end. Absent: unknown. */
  opensThinking?: boolean;
  /** When it must be called through OpenAI's Responses API. */
  needsResponses?: "with-tools" | "always";
  capField?: Profile["capField"];
  /** Request fields that the server was seen to reject, and that a call can do without. */
  rejectedFields?: string[];
}

const PLAIN: Traits = { sampling: true, thinks: "no" };
const DISABLED = { thinking: { type: "disabled" } } as const;
const NO_EFFORT = { effort: "none" } as const;
const LOW_EFFORT = { effort: "low" } as const;
const NEEDS_RESPONSES = { sampling: false, needsResponses: "with-tools" } as const;
const GPT_OSS: [RegExp, Traits] = [/gpt-oss/, { sampling: true, thinks: "always", leastThinking: LOW_EFFORT }];
const SELF_HOSTED: [RegExp, Traits][] = [GPT_OSS, [/^/, { ...PLAIN, leastThinking: NO_EFFORT }]];

// The first match wins. A family's last row takes models newer than this table: it sends nothing they could reject.
const TRAITS: Partial<Record<ProfileName, [RegExp, Traits][]>> = {
  anthropic: [
    [/claude-haiku-5-5/, { sampling: false, thinks: "unless-off", leastThinking: DISABLED }],
    [
      /claude-sonnet-5-5/,
      { sampling: false, thinks: "always", leastThinking: { thinking: { type: "between_tools" } } },
    ],
    [/claude-(?:sonnet|opus|fable|mythos)-5/, { sampling: false, thinks: "always", leastThinking: LOW_EFFORT }],
    [/claude-(?:3|(?:haiku|sonnet|opus)-4)/, { sampling: false, thinks: "no" }],
    [/claude/, { sampling: false, thinks: "always" }],
  ],
  openai: [
    [/^gpt-[\d.]+-chat/, { sampling: false, thinks: "no" }],
    [/^(?:o\d|gpt-\d).*-(?:pro|codex)/, { sampling: false, thinks: "always", needsResponses: "always" }],
    [/^gpt-(?:5\.6|6-sol|6-luna)/, { ...NEEDS_RESPONSES, thinks: "unless-off", leastThinking: NO_EFFORT }],
    [/^gpt-(?:5\.[7-9]|6)/, { ...NEEDS_RESPONSES, thinks: "always", leastThinking: LOW_EFFORT }],
    [/^gpt-5\.[1-5]/, { sampling: false, thinks: "unless-off", leastThinking: NO_EFFORT }],
    [/^gpt-5(?:-mini|-nano)?(?:-\d|$)/, { sampling: false, thinks: "always", leastThinking: { effort: "minimal" } }],
    [/^o[34]/, { sampling: false, thinks: "always", leastThinking: LOW_EFFORT }],
    [/^(?:o\d|gpt-5)/, { sampling: false, thinks: "always" }],
    [/^gpt-(?:[7-9]|[12]\d)/, { ...NEEDS_RESPONSES, thinks: "always" }],
    [/^gpt-[34]/, PLAIN],
  ],
  gemini: [
    [/gemini-2\.5-flash/, { sampling: true, thinks: "unless-off", leastThinking: NO_EFFORT }],
    [/gemini-(?:1|2\.0)/, PLAIN],
    [/gemini-2/, { sampling: true, thinks: "always", leastThinking: LOW_EFFORT }],
    [/gemini/, { sampling: false, thinks: "always", leastThinking: LOW_EFFORT }],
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
  groq: [GPT_OSS],
  ollama: SELF_HOSTED,
  "llama-cpp": SELF_HOSTED,
  // Releases near 0.15 reject the effort `none`, and every release passes this argument on.
  vllm: [GPT_OSS, [/^/, { ...PLAIN, leastThinking: { templateArguments: { enable_thinking: false } } }]],
};

const CLOSED_VENDORS: readonly ProfileName[] = ["anthropic", "openai", "gemini"];
const OPENS_THINKING = /deepseek-r1|qwq|-thinking/i;

/** The vendor's own name for a model: what rig.yaml says a deployment stands for, without a platform's additions. */
export function vendorName({ config: { models = {} } }: Endpoint, model: string): string {
  const name = Object.hasOwn(models, model) ? String(models[model]) : model;
  return /(?:^|[./])anthropic\.(claude-[\w-]+)/.exec(name)?.[1]?.replace(/-v\d+$/, "") ?? name.replace(/@\d{8}$/, "");
}

export function modelTraits(endpoint: Endpoint, model: string): Traits {
  const { profile, profileName } = endpoint;
  const name = vendorName(endpoint, model);
  const find = (table: ProfileName, wanted: string) => TRAITS[table]?.find(([pattern]) => pattern.test(wanted))?.[1];
  const table = profile.vendor ?? profileName;
  const own = find(table, name);
  if (own && CLOSED_VENDORS.includes(table)) return { ...own, opensThinking: false };

  // A gateway passes on what the vendor rejects, but has switches of its own for thinking, so none is sent.
  const bare = name.slice(name.lastIndexOf("/") + 1).replace(/^(claude-[a-z]+-\d)\./, "$1-");
  const relayed = own ? undefined : CLOSED_VENDORS.map((vendor) => find(vendor, bare)).find(Boolean);
  if (relayed)
    return { sampling: relayed.sampling, thinks: relayed.thinks === "no" ? "no" : "always", opensThinking: false };
  // The Messages API rejects sampling fields whatever the model is called.
  const traits = own ?? { ...PLAIN, sampling: table !== "anthropic" };
  return OPENS_THINKING.test(name) ? { ...traits, thinks: "always", opensThinking: true } : traits;
}

const UNSUPPORTED = /unsupported|not support|deprecated|not permitted|not allowed|unrecognized|unknown/i;
const THINKING_FIELDS = ["reasoning_effort", "reasoning", "thinking", "chat_template_kwargs"];

/**
 * The traits with which a rejected call may succeed, or `undefined` when the rejection isn't about the dialect.
 * No table knows what a deployment's name stands for, or which release a server runs.
 */
export function adaptTraits(
  traits: Traits,
  sent: Record<string, unknown>,
  { parameter, message }: { parameter?: string; message: string },
): Traits | undefined {
  if (/use \/v1\/responses|only supported in v1\/responses/.test(message) && !traits.needsResponses && sent.messages) {
    return { ...traits, sampling: false, thinks: "always", needsResponses: sent.tools ? "with-tools" : "always" };
  }
  if (parameter === undefined || sent[parameter] === undefined) return undefined;
  if (THINKING_FIELDS.includes(parameter)) {
    return { ...traits, leastThinking: undefined, thinks: traits.thinks === "no" ? "no" : "always" };
  }
  // A value out of range is the caller's to mend, except a guard's temperature of 0.
  if (!UNSUPPORTED.test(message) && sent[parameter] !== 0) return undefined;
  if (parameter === "temperature" || parameter === "top_p") return { ...traits, sampling: false };
  if (parameter === "store" || parameter === "stream_options") {
    return { ...traits, rejectedFields: [...(traits.rejectedFields ?? []), parameter] };
  }
  if (traits.capField) return undefined;
  if (parameter === "max_completion_tokens") return { ...traits, capField: "max_tokens" };
  // Only models that reason insist on the newer field.
  return parameter === "max_tokens" ? { ...traits, capField: "max_completion_tokens", thinks: "always" } : undefined;
}
