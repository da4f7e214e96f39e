import { DAY_MS } from "../base/clock.js";
import type { ScreenReceipt } from "../base/screen-policy.js";
import type { Usage } from "../base/usage.js";

export type FailureKind =
  | "blocked"
  | "invariant_violation"
  | "canary_leaked"
  | "schema_invalid"
  | "refusal"
  | "too_long"
  | "misconfigured"
  | "provider_unavailable"
  | "search_unavailable";

export interface Attempt {
  model: string;
  /** `ok`, a failure kind, or a model fault such as `timeout`. */
  outcome: string;
}

export interface GroundingMeta {
  assembly: "legacy" | "spotlight";
  /** Results that the model was shown. */
  sources: number;
  citations_dropped: number;
}

/** Everything about a run but its content. It is stored as it is returned. */
export interface RunMeta {
  screen: ScreenReceipt | null;
  grounding: GroundingMeta | null;
  /** The candidate of the last attempt. */
  model: string | null;
  attempts: Attempt[];
  usage: Usage;
  /** `null` when a reply was replayed from a recording. */
  latency_ms: number | null;
  /** The answer stopped at `max_output_tokens`. */
  truncated: boolean;
}

/** One route call. */
export interface Inference {
  /** Milliseconds since the epoch. */
  at: number;
  /** The caller's id for a run of several steps. */
  run_id: string | null;
  route: string;
  route_version: number;
  /** `interrupted` is a run that was aborted, or ended by an error from outside the route call. */
  outcome: "ok" | "interrupted" | FailureKind;
  meta: RunMeta;
}

/** A run's inputs as they were sent: a bakeoff case, but for its id. */
export interface Capture {
  input: Record<string, string>;
  search?: { url: string; title: string; content: string }[];
  tool_results?: string[];
  proxy_user?: string;
}

export function dayOf(ms: number): number {
  return Math.floor(ms / DAY_MS);
}
