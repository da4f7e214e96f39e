import { existsSync } from "node:fs";
import { parseExactJson } from "../base/json.js";
import { type Capture, type Inference, recordInference } from "./inference.js";
import { type Database, databaseFile, openDatabase } from "./open-database.js";
import { type ScreenStats, type StatsFilter, screenStats } from "./screen-stats.js";

export type CapturedCase = Capture & { id: string };

/** A project's receipts and captures. Several processes may hold one open. */
export interface Store {
  /** The row is committed when this returns. */
  record(inference: Inference, capture?: Capture): void;
  /** Stores the rows that `record` could not, as on a full disk. Throws while it still cannot. */
  catchUp(): void;
  /** One roll-up for each route that has run, by name. */
  screenStats(filter?: StatsFilter): ScreenStats[];
  /** Newest first. */
  recentRuns(limit: number): RecentRun[];
  /** A route's latest captures, oldest first. */
  captures(route: string, limit: number): CapturedCase[];
  close(): void;
}

/** Opens `modelrig.db` in the state folder, making both if need be. */
export async function openStore(stateDir: string): Promise<Store> {
  const database = await openDatabase(stateDir);
  const read = <T>(query: () => T) => database.transaction("read", query);
  const write = (inference: Inference, capture?: Capture) =>
    database.transaction("write", () => recordInference(database, inference, capture));
  const unwritten = new Set<Inference>();
  return {
    record(inference, capture) {
      unwritten.add(inference);
      write(inference, capture);
      unwritten.delete(inference);
    },
    catchUp() {
      for (const inference of unwritten) {
        write(inference);
        unwritten.delete(inference);
      }
    },
    screenStats: (filter = {}) => read(() => screenStats(database, filter)),
    recentRuns: (limit) => read(() => recentRuns(database, limit)),
    captures: (route, limit) =>
      read(() =>
        database
          .all<{ inference_id: number; content: string }>(
            "SELECT inference_id, content FROM captures WHERE route = ? ORDER BY inference_id DESC LIMIT ?",
            route,
            limit,
          )
          .reverse()
          .map(({ inference_id, content }) => ({ id: `capture-${inference_id}`, ...Object(parseExactJson(content)) })),
      ),
    close: database.close,
  };
}

/** Reads from the store if there is one. Looking never makes a state folder. */
export async function readStore<T>(stateDir: string, read: (store: Store) => T[]): Promise<T[]> {
  if (!existsSync(databaseFile(stateDir))) return [];
  const store = await openStore(stateDir);
  try {
    return read(store);
  } finally {
    store.close();
  }
}

const MAX_STEPS = 100;

export type Step = Inference & { id: number };

/** The route calls that share a run id, or one call that has none. */
export interface RecentRun {
  run_id: string | null;
  /** In order; the last hundred of a longer run. */
  steps: Step[];
}

type StoredStep = Omit<Step, "meta"> & { meta: string };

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
        ? database.all<StoredStep>("SELECT * FROM inferences WHERE id = ?", last)
        : database.all<StoredStep>(
            "SELECT * FROM inferences WHERE run_id = ? ORDER BY id DESC LIMIT ?",
            run_id,
            MAX_STEPS,
          );
    return { run_id, steps: rows.reverse().map((row) => ({ ...row, meta: JSON.parse(row.meta) })) };
  });
}
