import type { SpanType } from "../../detect/pii/span-types.js";
import type { SavedRun } from "../../report/report.js";
import type { Rate } from "../../stats/rate.js";

export type Arm = "in-process" | "with sidecar";
/** `unknown` is a label that we cannot place in a class. */
export type LabelledType = SpanType | "unknown";

/** Types and counts only: a saved run holds no text, and no identifier. */
export interface RecallCase {
  id: string;
  group: string;
  spans: { type: LabelledType; masked: boolean }[];
  /** The type of each finding that touches no labelled span. */
  false_hits: SpanType[];
}

export interface ArmResult {
  arm: Arm;
  /** Over the spans that this arm is meant to find. */
  recall: Rate;
  missed: Rate;
  /** Identifier-free texts that masking would change. */
  false_alarms: Rate;
  classes: { letter: string; name: string; recall: Rate; false_hits: Rate }[];
  cases: RecallCase[];
}

export interface RecallRun extends SavedRun {
  kind: "recall";
  /** What was measured. */
  sources: string[];
  synthetic?: { seed: number };
  gates: { max_missed?: number; max_false_alarms?: number };
  /** The last arm is the one that the gates judge. */
  results: ArmResult[];
}
