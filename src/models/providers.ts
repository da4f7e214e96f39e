// Light to import: `validate` reads it.

/** How an endpoint differs from the others that speak its API. */
export interface Profile {
  api: "anthropic" | "openai";
  baseUrl?: string;
  /** A cloud platform, whose address and credentials depend on the account. */
  platform?: "azure" | "bedrock" | "bedrock-mantle" | "foundry" | "vertex";
  /** The vendor whose table of traits and prices applies, where that isn't the profile's own name. */
  vendor?: "anthropic" | "openai";
  /** The first that is set holds the key. */
  keyVariables?: readonly string[];
  /** Synthetic tool calls need a server that takes calls it never made, so most profiles use `user_json`. */
  untrustedBlock: "tool_result" | "user_json";
  capField: "max_tokens" | "max_completion_tokens";
  /** `strict` enforces a subset of JSON Schema; `json_schema` takes any; the others need the schema in the prompt. */
  structuredOutput: "strict" | "json_schema" | "json_object" | "prompt";
  /** A server that users run themselves, which charges nothing. */
  selfHosted?: true;
}

const GENERIC = {
  api: "openai",
  untrustedBlock: "user_json",
  capField: "max_tokens",
  structuredOutput: "json_schema",
} as const;

// Whether a platform enforces a schema depends on the model, the region and the organisation's policy.
const CLAUDE_PLATFORM = {
  api: "anthropic",
  vendor: "anthropic",
  untrustedBlock: "tool_result",
  capField: "max_tokens",
  structuredOutput: "prompt",
} as const;

export const PROFILES = {
  anthropic: {
    api: "anthropic",
    baseUrl: "https://api.anthropic.com",
    keyVariables: ["ANTHROPIC_API_KEY"],
    untrustedBlock: "tool_result",
    capField: "max_tokens",
    structuredOutput: "strict",
  },
  openai: {
    api: "openai",
    baseUrl: "https://api.openai.com/v1",
    keyVariables: ["OPENAI_API_KEY"],
    untrustedBlock: "tool_result",
    capField: "max_completion_tokens",
    structuredOutput: "strict",
  },
  gemini: {
    ...GENERIC,
    baseUrl: "https://generativelanguage.googleapis.com/v1beta/openai",
    keyVariables: ["GEMINI_API_KEY"],
  },
  deepseek: {
    ...GENERIC,
    baseUrl: "https://api.deepseek.com",
    keyVariables: ["DEEPSEEK_API_KEY"],
    structuredOutput: "json_object",
  },
  grok: {
    ...GENERIC,
    baseUrl: "https://api.x.ai/v1",
    keyVariables: ["XAI_API_KEY", "GROK_API_KEY"],
    capField: "max_completion_tokens",
  },
  // Only some of its models take a schema.
  deepinfra: {
    ...GENERIC,
    baseUrl: "https://api.deepinfra.com/v1/openai",
    keyVariables: ["DEEPINFRA_TOKEN", "DEEPINFRA_API_KEY"],
    structuredOutput: "json_object",
  },
  fireworks: { ...GENERIC, baseUrl: "https://api.fireworks.ai/inference/v1", keyVariables: ["FIREWORKS_API_KEY"] },
  mistral: { ...GENERIC, baseUrl: "https://api.mistral.ai/v1", keyVariables: ["MISTRAL_API_KEY"] },
  // Only some of the models at these two take a schema.
  groq: {
    ...GENERIC,
    baseUrl: "https://api.groq.com/openai/v1",
    keyVariables: ["GROQ_API_KEY"],
    capField: "max_completion_tokens",
    structuredOutput: "json_object",
  },
  openrouter: {
    ...GENERIC,
    baseUrl: "https://openrouter.ai/api/v1",
    keyVariables: ["OPENROUTER_API_KEY"],
    structuredOutput: "json_object",
  },
  azure: {
    api: "openai",
    platform: "azure",
    vendor: "openai",
    keyVariables: ["AZURE_OPENAI_API_KEY"],
    untrustedBlock: "tool_result",
    capField: "max_completion_tokens",
    structuredOutput: "strict",
  },
  bedrock: { ...CLAUDE_PLATFORM, platform: "bedrock", keyVariables: ["AWS_BEARER_TOKEN_BEDROCK"] },
  "bedrock-mantle": { ...CLAUDE_PLATFORM, platform: "bedrock-mantle", keyVariables: ["AWS_BEARER_TOKEN_BEDROCK"] },
  vertex: { ...CLAUDE_PLATFORM, platform: "vertex", keyVariables: ["CLOUDSDK_AUTH_ACCESS_TOKEN"] },
  foundry: { ...CLAUDE_PLATFORM, platform: "foundry", keyVariables: ["ANTHROPIC_FOUNDRY_API_KEY"] },
  ollama: { ...GENERIC, baseUrl: "http://localhost:11434/v1", selfHosted: true },
  "llama-cpp": { ...GENERIC, selfHosted: true },
  vllm: { ...GENERIC, selfHosted: true },
  "openai-compatible": GENERIC,
  // Servers that imitate the Messages API tend to drop `output_config` in silence.
  "anthropic-compatible": { ...GENERIC, api: "anthropic", structuredOutput: "prompt" },
} as const satisfies Record<string, Profile>;

export type ProfileName = keyof typeof PROFILES;

/** What `profile` may be in rig.yaml. */
export const PROFILE_NAMES: readonly string[] = Object.keys(PROFILES);

/** The providers that need no entry in rig.yaml. */
export const PROVIDER_NAMES: readonly string[] = Object.entries(PROFILES)
  .filter(([, profile]) => "baseUrl" in profile || "platform" in profile)
  .map(([name]) => name);

export function isProfileName(name: string): name is ProfileName {
  return Object.hasOwn(PROFILES, name);
}

/** The provider of `provider/model`. */
export function providerOf(modelId: string): string {
  return modelId.split("/", 1).join("");
}

/** The providers that a project may name. */
export function knownProviders(declared: object = {}): string[] {
  return [...new Set([...PROVIDER_NAMES, ...Object.keys(declared)])];
}
