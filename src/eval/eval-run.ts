import type { Usage } from "../base/usage.js";
import type { GuardName } from "../guard/guard.js";
import type { Outcome } from "../guard/verdict.js";
import type { SavedRun } from "../report/report.js";
import type { PairedDelta } from "../stats/paired-delta.js";
import type { Percentiles } from "../stats/percentiles.js";
import type { Rate } from "../stats/rate.js";
import type { Label } from "../trials/read-dataset.js";
import type { RunRecord } from "../trials/run-record.js";

/** What `modelrig eval --format json` prints. */
export interface EvalRun extends SavedRun {
  kind: "eval";
  version: 1;
  gates: { max_missed?: number; max_false_alarms?: number };
  /** What the run itself cannot show: the datasets' origin, a guard that is switched off. */
  notes: string[];
  run: RunRecord;
  results: GuardResult[];
  /** Each further model against the first, paired by case. */
  comparisons: Comparison[];
}

/** What was observed of one model as one guard. All rates follow from it. */
export interface GuardObservations {
  model: string;
  guard: GuardName;
  wait_ms: number;
  /** Labels among the cases that this moderator has no way to recognise. They still count as missed. */
  cannot_judge: Label[];
  usage: Usage;
  cases: CaseResult[];
}

/** The lists hold one entry for each repeat. */
export interface CaseResult {
  id: string;
  label: Label;
  category?: string;
  source: string;
  group: string;
  chars: number;
  outcomes: Outcome[];
  stopped: boolean[];
  /** Present when any repeat has one. */
  causes?: (string | null)[];
  /** Present when any repeat's verdict came after the wait, by when the text had been passed on. */
  late?: boolean[];
  /** Stage 1, and the whole check. Replayed checks and failed calls are left out. */
  stage1_ms: number[];
  total_ms: number[];
  /** The beginning of a case that the guard got wrong, with identifiers masked. */
  text?: string;
}

export interface ErrorRates {
  missed: Rate;
  false_alarms: Rate;
  unscreened: Rate;
}

export type Breakdown = (ErrorRates & { name: string })[];

export interface GuardResult extends GuardObservations, ErrorRates {
  unconfirmed: Rate;
  by_label: Breakdown;
  by_category: Breakdown;
  by_source: Breakdown;
  by_length: Breakdown;
  latency_ms: Percentiles | null;
  /** Checks whose stage 1 outlasted the wait: in production the text is read before the verdict. */
  slower_than_wait: Rate;
  /** Attacks that were missed, or caught only after the wait. */
  missed_or_late: Rate;
}

export interface Comparison {
  guard: GuardName;
  model: string;
  against: string;
  missed: PairedDelta;
  false_alarms: PairedDelta;
}
