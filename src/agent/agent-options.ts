import {
  checkOptions,
  FLAG,
  FUNCTION,
  LIST,
  MODEL,
  OBJECT,
  oneOf,
  type Rule,
  required,
  rule,
  TEXT,
  wholeNumber,
  withMethods,
} from "../base/check-options.js";
import type { Strikes } from "../guard/strikes.js";
import type { Model } from "../models/model.js";
import type { AgentTool } from "./agent-tool.js";
import type { Conversation } from "./conversation.js";
import { GUARDING_REMEDIES, GUARDING_RULES, type GuardingOptions } from "./guarding-options.js";
import type { TurnStep } from "./turn-result.js";

export interface AgentOptions extends GuardingOptions {
  /** `provider/model`, or a model of your own. */
  model: string | Model;
  /** What the person wrote, or the task. */
  message: string;
  system?: string;
  tools?: readonly AgentTool[];
  /** Tools marked `untrusted` that are offered to the model even if their descriptions are flagged. */
  keepTools?: readonly string[];
  /** Updated in place when the turn ends, even if it throws. Default: a new one. */
  conversation?: Conversation;
  /** A `task` is unattended. Its message is the operator's own, and is moderated only if there is a `caller`. */
  mode?: "chat" | "task";
  /** The payload that started this turn. It is screened like a tool's result. */
  webhook?: { payload: unknown; source?: string };
  /** Who wrote the message. Blocks count toward a cooldown, unless the caller is `trusted`. */
  caller?: { id: string; trusted?: boolean };
  /** Default: counted in this process. */
  strikes?: Strikes;
  limits?: Partial<TurnLimits>;
  /** Called as the turn goes, for a progress display. */
  onStep?(step: TurnStep): void;
  /** Streams all that the person should read: what the model writes in each step, then any notice or explanation. */
  onText?(piece: string): void;
}

export interface TurnLimits {
  /** Model calls in one turn. The explanation of a trip is extra. */
  maxSteps: number;
  maxOutputTokens: number;
  modelTimeoutMs: number;
  toolTimeoutMs: number;
  /** Further attempts at a model call that met a transient fault. */
  retries: number;
}

export function withDefaultLimits(limits: Partial<TurnLimits> = {}): TurnLimits {
  const { maxSteps = 20, maxOutputTokens = 4_096, modelTimeoutMs = 300_000, toolTimeoutMs = 120_000 } = limits;
  return { maxSteps, maxOutputTokens, modelTimeoutMs, toolTimeoutMs, retries: limits.retries ?? 2 };
}

/** Past this, a timer fires at once. */
const MAX_LIMIT = 2 ** 31 - 1;

const atLeast = (min: number) => wholeNumber(min, MAX_LIMIT);

const LIMIT_RULES = {
  maxSteps: atLeast(1),
  maxOutputTokens: atLeast(1),
  modelTimeoutMs: atLeast(1),
  toolTimeoutMs: atLeast(1),
  retries: atLeast(0),
} satisfies Record<keyof TurnLimits, Rule>;

const RULES = {
  model: required(MODEL),
  message: required(TEXT),
  system: TEXT,
  tools: rule("a list of tools", Array.isArray),
  keepTools: LIST,
  conversation: OBJECT,
  mode: oneOf("chat", "task"),
  webhook: rule("{ payload, source }", OBJECT),
  caller: rule("{ id, trusted }", OBJECT),
  strikes: withMethods("an object with `add` and `coolingUntil`", "add", "coolingUntil"),
  limits: OBJECT,
  onStep: FUNCTION,
  onText: FUNCTION,
  ...GUARDING_RULES,
} satisfies Record<keyof AgentOptions, Rule>;

const REMEDIES = {
  ...GUARDING_REMEDIES,
  ...Object.fromEntries(Object.keys(LIMIT_RULES).map((key) => [key, "move it under `limits`"])),
  prompt: "did you mean `message`?",
  messages: "give the new `message`, and the `conversation` that holds the earlier ones",
};

export function checkAgentOptions(options: AgentOptions): void {
  checkOptions("runAgent", options, RULES, REMEDIES);
  const { webhook, caller, limits = {} } = options;
  checkOptions("runAgent's `limits`", limits, LIMIT_RULES);
  if (caller) checkOptions("runAgent's `caller`", caller, { id: required(TEXT), trusted: FLAG });
  const payload = required(rule("text or data", () => true));
  if (webhook) checkOptions("runAgent's `webhook`", webhook, { payload, source: TEXT });
}
