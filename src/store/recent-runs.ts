import type { Inference } from "./inference.js";
import type { Database } from "./open-database.js";

const MAX_STEPS = 100;

export type Step = Inference & { id: number };

/** The route calls that share a run id, or one call that has none. */
export interface RecentRun {
  run_id: string | null;
  /** The id of its last step that fits the filter. Give it as `before` to list the runs after this one. */
  last: number;
  /** In order; the last hundred of a longer run. */
  steps: Step[];
}

/** What a step can be looked up by, each with its condition. */
export const STEP_KINDS = {
  failed: "outcome != 'ok'",
  injection: "meta ->> '$.screen.action' != 'none'",
  "identifiers masked": "meta ->> '$.screen.identifiers' = 'masked'",
  "identifiers sent": "meta ->> '$.screen.identifiers' = 'sent'",
  degraded: "meta ->> '$.screen.degraded'",
} as const;

/** A run is listed if one of its steps fits all that is given. */
export interface RunFilter {
  route?: string;
  runId?: string;
  kind?: keyof typeof STEP_KINDS;
  before?: number;
}

type StoredStep = Omit<Step, "meta"> & { meta: string };

export function recentRuns(database: Database, limit: number, { route, runId, kind, before }: RunFilter): RecentRun[] {
  const fits =
    [route && "route = ?", runId && "run_id = ?", kind && STEP_KINDS[kind]].filter(Boolean).join(" AND ") || "1";
  const values = [route, runId].flatMap((value) => value || []);
  const end = before ?? Number.MAX_SAFE_INTEGER;
  // A run that has a later step was on an earlier page.
  const latest = database.all<{ last: number; run_id: string | null }>(
    `SELECT max(id) AS last, run_id FROM (SELECT id, run_id FROM inferences WHERE id < ? AND ${fits} ORDER BY id DESC LIMIT ?) AS page
     GROUP BY coalesce(run_id, id)
     HAVING NOT EXISTS (SELECT 1 FROM inferences WHERE run_id = page.run_id AND id >= ? AND ${fits})
     ORDER BY last DESC LIMIT ?`,
    ...[end, ...values, limit * MAX_STEPS, end, ...values, limit],
  );
  return latest.map(({ last, run_id }) => {
    const rows =
      run_id === null
        ? database.all<StoredStep>("SELECT * FROM inferences WHERE id = ?", last)
        : database.all<StoredStep>(
            "SELECT * FROM inferences WHERE run_id = ? ORDER BY id DESC LIMIT ?",
            run_id,
            MAX_STEPS,
          );
    return { run_id, last, steps: rows.reverse().map((row) => ({ ...row, meta: JSON.parse(row.meta) })) };
  });
}
