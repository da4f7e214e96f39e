import type { Usage } from "../base/usage.js";
import type { Outcome } from "../guard/verdict.js";
import type { Fault } from "../models/model-error.js";
import type { HeldCall } from "../session/holds.js";
import type { Refusal } from "../session/placeholders.js";
import type { HoldReason } from "../session/sightings.js";
import type { BlockedMessage, Trip } from "../session/tool-session.js";
import type { Conversation } from "./conversation.js";

export type StopReason =
  | "completed"
  | "injection-suspected"
  | "moderation-blocked"
  | "cooldown"
  | "step-limit"
  | "length"
  | "refusal"
  | "model-error"
  | "aborted";

export interface ToolCallRecord {
  name: string;
  args: unknown;
  /** Only with `ok` and `failed` did the tool run. `invalid`: an unknown tool, or arguments that don't fit. */
  status: "ok" | "failed" | "refused" | "invalid" | "skipped";
  refusal?: Refusal;
}

export type StepDetail =
  | { kind: "model"; toolCalls: number }
  | ({ kind: "tool" } & ToolCallRecord)
  /** `tool` is absent for the person's message. */
  | { kind: "verdict"; tool?: string; outcome: Outcome; cause?: string; allowed: boolean; late: boolean }
  | { kind: "hold"; tool: string; answer: HeldCall["answer"]; reason?: HoldReason["reason"] }
  | { kind: "explanation"; fixed: boolean };

/** `atMs` counts from the start of the turn. A step holds no result and no answer. */
export type TurnStep = { atMs: number } & StepDetail;

export interface TurnResult {
  /** What to show the person: the answer, the explanation of a trip, or a notice. Empty when aborted. */
  text: string;
  stopReason: StopReason;
  /** `needs-attention`: a trip, a write that the gate refused, or a held call that did not run. Such a task has ended in error. */
  outcome: "ok" | "needs-attention" | "error";
  withheld: Trip[];
  /** The calls that the action guard stopped at, with what became of each. */
  held: HeldCall[];
  blocked?: BlockedMessage;
  /** In milliseconds since the epoch. */
  cooldownUntil?: number;
  /** With the stop reason `model-error`. */
  fault?: Fault;
  toolCalls: ToolCallRecord[];
  steps: TurnStep[];
  usage: { agent: Usage; moderator: Usage };
  conversation: Conversation;
}
