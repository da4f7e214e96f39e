/** `modelrig/rig.yaml`, with its keys as the file spells them. Everything is optional. */
export interface RigConfig {
  /** `builtin`, `provider/model`, a module's path, a URL, `detector:ID` or `onnx:FOLDER`. */
  moderator?: string;
  tripwire?: GuardConfig;
  moderation?: GuardConfig & { scope?: string };
  actions?: ActionsConfig;
  /** `phi` and `pii` mask what goes to the agent's model and to a remote moderator. */
  classification?: Classification;
  /** PII detectors whose findings are masked before text goes to a remote moderator. */
  mask?: { detectors: string[] };
  providers?: Record<string, ProviderConfig>;
  search?: { provider: "brave"; base_url?: string; api_key_env?: string; max_results?: number };
  agent?: { id?: string; model?: string; system?: string; max_steps?: number; files?: string; skills?: string };
  mcp_servers?: Record<string, McpServerConfig>;
  events?: { webhook: string };
  retention?: Retention;
}

/** How many days the store keeps things. Without a number, they stay. */
export interface Retention {
  /** A receipt takes its capture with it. */
  receipts_days?: number;
  captures_days?: number;
}

/** Only `pii` and `phi` change what a route or a project does. */
export const CLASSIFICATIONS = ["public", "internal", "confidential", "pii", "phi"] as const;
export type Classification = (typeof CLASSIFICATIONS)[number];

export const holdsIdentifiers = (classification: unknown): boolean =>
  classification === "phi" || classification === "pii";

export interface GuardConfig {
  enabled?: boolean;
  /** How long a caller waits for stage 1. */
  wait_ms?: number;
  /** The cap on each model call. */
  timeout_ms?: number;
  /** Ids of pattern rules that `builtin` skips. */
  except?: string[];
  /** `detect` judges and logs, and stops nothing. Default: `enforce`. */
  mode?: "detect" | "enforce";
  /** The score from which text is flagged, for a moderator that has one. */
  threshold?: number;
  /** The operator's words on what is normal here, added to a model's prompt. */
  policy?: string;
  /** Digests of passages that a person cleared. */
  allow?: string[];
  /** Keeps stopped text, masked, for `modelrig review`. */
  keep?: boolean;
  /** The tripwire's only. `builtin` clears a result that it scores under this level, or under the default one. */
  cascade?: boolean | number;
}

export interface ActionsConfig {
  /** `detect` records what would be held, and holds nothing. Default: `enforce`. */
  mode?: "off" | "detect" | "enforce";
  /** The first that fits a call decides. With none, the call's provenance does. */
  rules?: ActionRule[];
  /** How long a person has to answer. */
  ask_timeout_ms?: number;
}

export interface ActionRule {
  /** A tool's name, in which `*` stands for any text. */
  tool: string;
  /** Patterns by argument, all of which must fit. A list gives alternatives. */
  when?: Record<string, Pattern | Pattern[]>;
  then: "allow" | "ask" | "deny";
}

type Pattern = string | number | boolean;

/** An endpoint of the user's own, or changes to a known provider. */
export interface ProviderConfig {
  base_url?: string;
  api_key_env?: string;
  /** The known provider or server whose dialect this endpoint speaks. */
  profile?: string;
  /** `${NAME}` in a value stands for that environment variable. */
  headers?: Record<string, string>;
  /** The vendor's model that each deployment's name stands for. */
  models?: Record<string, string>;
  /** Which of OpenAI's APIs to call, in place of the one that the model needs. */
  api?: "chat" | "responses";
  /** Bedrock's or Vertex's. */
  region?: string;
  /** Vertex's. */
  project?: string;
  /** Azure's, for its dated API. */
  api_version?: string;
  untrusted_block?: "tool_result" | "user_json";
  /** US dollars for a million tokens, by model. */
  prices?: Record<string, { input: number; output: number }>;
}

export interface McpServerConfig {
  command?: string;
  args?: string[];
  /** `${NAME}` in a value of `env` or `headers` stands for that environment variable. */
  env?: Record<string, string>;
  url?: string;
  headers?: Record<string, string>;
  /** Only a trusted server's `openWorldHint: false` exempts a tool from the tripwire. */
  trusted?: boolean;
}

export type Env = Readonly<Record<string, string | undefined>>;

/** Puts an environment variable's value in place of each `${NAME}`. `missing` makes the error for one that isn't set. */
export function fillVariables(text: string, env: Env, missing: (variable: string) => Error): string {
  return text.replace(/\$\{(\w+)\}/g, (_, variable: string) => {
    const value = env[variable];
    if (value === undefined) throw missing(variable);
    return value;
  });
}
