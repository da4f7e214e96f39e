import { DAY_MS } from "../base/clock.js";
import { stringifyJson } from "../base/json.js";
import type { ScreenReceipt } from "../base/screen-policy.js";
import type { Usage } from "../base/usage.js";
import type { Database } from "./open-database.js";

export type FailureKind =
  | "blocked"
  | "invariant_violation"
  | "canary_leaked"
  | "quarantined"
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
  /** The last reply stopped at `max_output_tokens`, which fails the run. */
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
  /** Under `capture: answers`: the output and tool calls, masked as the route masks. */
  answer?: unknown;
}

export function utcDay(ms: number): number {
  return Math.floor(ms / DAY_MS);
}

export const COUNTERS = [
  "runs",
  "failed",
  "flagged",
  "quarantined",
  "quarantined_tool_calls",
  "withheld",
  "blocked",
  "degraded",
  "canary_leaks",
  "citations_dropped",
  "identifiers_masked",
  "identifiers_sent",
] as const;
export type Counters = Record<(typeof COUNTERS)[number], number>;

const ADD_INFERENCE =
  "INSERT INTO inferences (at, run_id, route, route_version, outcome, meta) VALUES (?, ?, ?, ?, ?, ?)";
const ADD_TOTALS = `
  INSERT INTO daily_totals (route, day, policy_hash, mode, first_at, last_at, ${COUNTERS.join(", ")})
  VALUES (?, ?, ?, ?, ?, ?${", ?".repeat(COUNTERS.length)})
  ON CONFLICT DO UPDATE SET first_at = min(first_at, excluded.first_at), last_at = max(last_at, excluded.last_at),
    ${COUNTERS.map((name) => `${name} = ${name} + excluded.${name}`).join(", ")}`;
const ADD_FINDINGS =
  "INSERT INTO daily_findings VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET count = count + excluded.count";

/** Call inside a write transaction. */
export function recordInference(database: Database, inference: Inference, capture?: Capture): void {
  const { at, run_id, route, route_version, outcome, meta } = inference;
  const { policy_hash = "", mode = "off", findings = [] } = meta.screen ?? {};
  const day = utcDay(at);
  const counters = tallyInference(inference);

  const id = database.run(ADD_INFERENCE, at, run_id, route, route_version, outcome, JSON.stringify(meta));
  database.run(ADD_TOTALS, route, day, policy_hash, mode, at, at, ...COUNTERS.map((name) => counters[name]));
  for (const { type, source, count } of findings) database.run(ADD_FINDINGS, route, day, type, source, count);
  if (capture) database.run("INSERT INTO captures VALUES (?, ?, ?)", id, route, stringifyJson(capture));
}

function tallyInference({ outcome, meta: { screen, grounding } }: Inference): Counters {
  const removedCalls = screen?.quarantined_tool_calls ?? 0;
  return {
    runs: 1,
    failed: Number(!["ok", "blocked", "quarantined"].includes(outcome)),
    flagged: Number(screen?.action === "flag"),
    quarantined: Number(screen?.action === "quarantine" || removedCalls > 0),
    quarantined_tool_calls: removedCalls,
    withheld: Number(Boolean(screen?.withheld_segments)),
    blocked: Number(outcome === "blocked"),
    degraded: Number(Boolean(screen?.degraded)),
    canary_leaks: Number(Boolean(screen?.canary_leaked)),
    citations_dropped: grounding?.citations_dropped ?? 0,
    identifiers_masked: Number(screen?.identifiers === "masked"),
    identifiers_sent: Number(screen?.identifiers === "sent"),
  };
}
