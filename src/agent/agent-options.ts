import type { Clock } from "../core/clock.js";
import type { Log } from "../core/log.js";
import type { Guards } from "../guard/build-guards.js";
import type { Strikes } from "../guard/strikes.js";
import type { Model } from "../models/model.js";
import type { AgentTool } from "./agent-tool.js";
import type { Conversation } from "./conversation.js";
import type { InjectionEvent } from "./trip-notifier.js";
import type { TurnStep } from "./turn-result.js";

export interface AgentOptions {
  /** `provider/model`, or a model of your own. */
  model: string | Model;
  /** What the person wrote, or the task. */
  message: string;
  system?: string;
  tools?: readonly AgentTool[];
  /** Updated in place when the turn ends, even if it throws. Default: a new one. */
  conversation?: Conversation;
  /** A `task` is unattended. Its message is the operator's own, and is moderated only if there is a `caller`. */
  mode?: "chat" | "task";
  /** The payload that started this turn. It is screened like a tool's result. */
  webhook?: { payload: unknown; source?: string };
  /** Default: `createGuards()`. */
  guards?: Guards;
  /** Names the agent in events and logs. Default: `agent`. */
  agentId?: string;
  /** Who wrote the message. Blocks count toward a cooldown, unless the caller is `trusted`. */
  caller?: { id: string; trusted?: boolean };
  /** Default: counted in this process. */
  strikes?: Strikes;
  limits?: Partial<TurnLimits>;
  signal?: AbortSignal;
  /** Called on the turn's first trip. The turn waits for it, and logs its failure. */
  onEvent?(event: InjectionEvent): unknown;
  /** Called as the turn goes, for a progress display. */
  onStep?(step: TurnStep): void;
  clock?: Clock;
  log?: Log;
}

export interface TurnLimits {
  /** Model calls in one turn. The explanation of a trip is extra. */
  maxSteps: number;
  maxOutputTokens: number;
  modelTimeoutMs: number;
  toolTimeoutMs: number;
  /** Further attempts at a model call that met a passing fault. */
  retries: number;
}

export function withDefaultLimits(limits: Partial<TurnLimits> = {}): TurnLimits {
  const { maxSteps = 20, maxOutputTokens = 4_096, modelTimeoutMs = 300_000, toolTimeoutMs = 120_000 } = limits;
  return { maxSteps, maxOutputTokens, modelTimeoutMs, toolTimeoutMs, retries: limits.retries ?? 2 };
}
