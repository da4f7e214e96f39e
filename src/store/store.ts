import { existsSync } from "node:fs";
import { DAY_MS } from "../base/clock.js";
import { parseExactJson } from "../base/json.js";
import type { Retention } from "../base/rig-config.js";
import { type Capture, type Inference, recordInference, utcDay } from "./inference.js";
import { type Database, databaseFile, openDatabase } from "./open-database.js";
import { type ScreenStats, type StatsFilter, screenStats } from "./screen-stats.js";

export interface CapturedCall extends Pick<Inference, "outcome"> {
  id: string;
  /** ISO 8601. */
  at: string;
  capture: Capture;
}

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
  capturedCalls(route: string, limit: number): CapturedCall[];
  close(): void;
}

const EXPIRE_EVERY_MS = 3_600_000;

/** Opens `modelrig.db` in the state folder, making both if need be. What has expired is deleted at first use, then hourly. */
export async function openStore(stateDir: string, retention?: Retention): Promise<Store> {
  const database = await openDatabase(stateDir);
  let expiredAt = 0;
  function transaction<T>(access: "read" | "write", work: () => T): T {
    if (retention && Date.now() - expiredAt >= EXPIRE_EVERY_MS) {
      deleteExpired(database, retention);
      expiredAt = Date.now();
    }
    return database.transaction(access, work);
  }
  const read = <T>(query: () => T) => transaction("read", query);
  const write = (inference: Inference, capture?: Capture) =>
    transaction("write", () => recordInference(database, inference, capture));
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
    capturedCalls: (route, limit) => read(() => capturedCalls(database, route, limit)),
    close: database.close,
  };
}

function capturedCalls(database: Database, route: string, limit: number): CapturedCall[] {
  const rows = database.all<Pick<Step, "id" | "at" | "outcome"> & { content: string }>(
    `SELECT id, at, outcome, content FROM captures JOIN inferences ON id = inference_id
     WHERE captures.route = ? ORDER BY inference_id DESC LIMIT ?`,
    route,
    limit,
  );
  return rows.reverse().map(({ id, at, outcome, content }) => ({
    id: `capture-${id}`,
    at: new Date(at).toISOString(),
    outcome,
    capture: parseExactJson(content) as Capture,
  }));
}

function deleteExpired(database: Database, { receipts_days = Infinity, captures_days = Infinity }: Retention): void {
  const daysAgo = (days: number) => Math.max(0, Date.now() - days * DAY_MS);
  const hadCaptures = database.transaction("write", () => {
    // Without this, SQLite would leave a deleted capture's text in the file.
    database.all("PRAGMA secure_delete = ON");
    database.run("CREATE INDEX IF NOT EXISTS inferences_by_time ON inferences (at)");
    const deleted = database.all(
      "DELETE FROM captures WHERE inference_id IN (SELECT id FROM inferences WHERE at < ?) RETURNING 1",
      daysAgo(Math.min(receipts_days, captures_days)),
    );
    database.run("DELETE FROM inferences WHERE at < ?", daysAgo(receipts_days));
    for (const totals of ["daily_totals", "daily_findings"]) {
      database.run(`DELETE FROM ${totals} WHERE day < ?`, utcDay(daysAgo(receipts_days)));
    }
    return deleted.length > 0;
  });
  // The write-ahead log holds copies of that text too.
  if (hadCaptures) database.all("PRAGMA wal_checkpoint(TRUNCATE)");
}

/** Reads from the store if there is one. Looking never makes a state folder, and never deletes. */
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
