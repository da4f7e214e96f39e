import type { Inference } from "./inference.js";
import type { Database } from "./open-database.js";

const MAX_STEPS = 100;

export type Step = Inference & { id: number };

/** The route calls that share a run id, or one call that has none. */
export interface RecentRun {
  run_id: string | null;
  /** In order; the last hundred of a longer run. */
  steps: Step[];
}

type Row = Omit<Step, "meta"> & { meta: string };

export function recentRuns(database: Database, limit: number): RecentRun[] {
  const latest = database.all<{ last: number; run_id: string | null }>(
    `SELECT max(id) AS last, run_id FROM (SELECT id, run_id FROM inferences ORDER BY id DESC LIMIT ?)
     GROUP BY coalesce(run_id, id) ORDER BY last DESC LIMIT ?`,
    limit * MAX_STEPS,
    limit,
  );
  return latest.map(({ last, run_id }) => {
    const rows =
      run_id === null
        ? database.all<Row>("SELECT * FROM inferences WHERE id = ?", last)
        : database.all<Row>("SELECT * FROM inferences WHERE run_id = ? ORDER BY id DESC LIMIT ?", run_id, MAX_STEPS);
    return { run_id, steps: rows.reverse().map((row) => ({ ...row, meta: JSON.parse(row.meta) })) };
  });
}
