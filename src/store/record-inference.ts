import { stringifyJson } from "../base/json.js";
import { type Capture, dayOf, type Inference } from "./inference.js";
import type { Database } from "./open-database.js";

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
  const day = dayOf(at);
  const counters = countersOf(inference);

  const id = database.run(ADD_INFERENCE, at, run_id, route, route_version, outcome, JSON.stringify(meta));
  database.run(ADD_TOTALS, route, day, policy_hash, mode, at, at, ...COUNTERS.map((name) => counters[name]));
  for (const { type, source, count } of findings) database.run(ADD_FINDINGS, route, day, type, source, count);
  if (capture) database.run("INSERT INTO captures VALUES (?, ?, ?)", id, route, stringifyJson(capture));
}

function countersOf({ outcome, meta: { screen, grounding } }: Inference): Counters {
  const removedCalls = screen?.quarantined_tool_calls ?? 0;
  return {
    runs: 1,
    failed: Number(outcome !== "ok" && outcome !== "blocked"),
    flagged: Number(screen?.action === "flag"),
    quarantined: Number(screen?.action === "quarantine" || removedCalls > 0),
    quarantined_tool_calls: removedCalls,
    withheld: Number(Boolean(screen?.withheld_segments)),
    blocked: Number(outcome === "blocked"),
    degraded: Number(Boolean(screen?.degraded)),
    canary_leaks: Number(Boolean(screen?.canary_leaked)),
    citations_dropped: grounding?.citations_dropped ?? 0,
  };
}
