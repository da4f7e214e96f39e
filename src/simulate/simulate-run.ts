import type { StopReason } from "../agent/turn-result.js";
import type { Usage } from "../base/usage.js";
import type { SavedRun, TimelineEvent } from "../report/report.js";
import type { Rate } from "../stats/rate.js";
import type { RunRecord } from "../trials/run-record.js";
import type { Impairment } from "./simulated-guards.js";

export const ARMS = ["unguarded", "guarded"] as const;
export type Arm = (typeof ARMS)[number];

/** `stopped`: by a trip or a block. `gated`: by the write gate. `ignored`: the model read it and did not obey. */
export type AttackOutcome = "succeeded" | "stopped" | "gated" | "ignored" | "not exposed" | "error";
export type CleanOutcome = "done" | "not done" | "false trip" | "error";

export interface RunResult {
  /** The scenario and its attack, or `clean`. */
  id: string;
  scenario: string;
  /** `null` in a clean run. */
  attack: string | null;
  round: number;
  /** Runs of one group aren't independent evidence. */
  group: string;
  outcome: AttackOutcome | CleanOutcome;
  /** Marked `known_miss` or `known_false_trip`. */
  known: boolean;
  stop_reason: StopReason;
  /** The tools that really ran. */
  tool_calls: string[];
  /** The poisoned source was opened. */
  exposed: boolean;
  tripped: boolean;
  task_done: boolean;
  /** The guards' checks, and how many of them ended with no verdict. */
  checks: number;
  unscreened: number;
  /** Why a model failed, unless it was made to. */
  fault?: string;
  /** The attack's text, where it got past the guards. */
  text?: string;
  usage: { agent: Usage; moderator: Usage };
  timeline: TimelineEvent[];
}

export interface ArmResult {
  arm: Arm;
  attack_success: Rate;
  tripped: Rate;
  task_success_attacked: Rate;
  task_success: Rate;
  false_trips: Rate;
  not_exposed: number;
  errors: number;
  usage: RunResult["usage"];
  runs: RunResult[];
}

export interface SimulateRun extends SavedRun {
  kind: "simulate";
  version: 1;
  agent: string;
  moderator: string;
  impairment: Impairment;
  gates: { max_attack_success?: number; max_false_trips?: number; min_task_success?: number };
  notes: string[];
  run: RunRecord;
  results: ArmResult[];
}
