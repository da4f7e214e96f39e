import type { Source } from "./provenance.js";
import type { Action, MaskMode, ScreenMode } from "./screen-policy.js";

export type RiskBucket = "none" | "low" | "medium" | "high";

export interface FindingCount {
  detector: string;
  type: string;
  source: Source;
  count: number;
}

/** What screening found and did in one run. Ids, enums and counts: no field holds a value, a span or a score. */
export interface ScreenReceipt {
  policy_hash: string;
  /** `off` on a route that only masks. */
  mode: ScreenMode;
  mask: MaskMode;
  detectors: { id: string; version: string }[];
  findings: FindingCount[];
  risk_bucket: RiskBucket;
  /** The strictest action taken. */
  action: Action | "none";
  /** The strictest action that `enforce` takes on these findings. Under `detect`, `action` stops at `flag`. */
  enforce_action: Action | "none";
  withheld_segments: number;
  quarantined_tool_calls: number;
  canary_leaked: boolean;
  citations_dropped: number;
  degraded: boolean;
  /** The detectors that were missing or failed. */
  degraded_detectors: string[];
}
