import { existsSync } from "node:fs";
import { DAY_MS } from "../base/clock.js";
import { parseExactJson } from "../base/json.js";
import type { Retention } from "../base/rig-config.js";
import { type CheckCount, CheckCounts } from "./check-counts.js";
import { type Capture, type Inference, recordInference, utcDay } from "./inference.js";
import { type Database, databaseFile, openDatabase } from "./open-database.js";
import { type RecentRun, type RunFilter, recentRuns, type Step } from "./recent-runs.js";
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
  recentRuns(limit: number, filter?: RunFilter): RecentRun[];
  /** Counts a guard's check. Counts are written once a second, so a killed process can lose the last of them. */
  countCheck(check: Omit<CheckCount, "count">): void;
  /** The checks of the last days, commonest first. */
  checkCounts(days: number): CheckCount[];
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
  const checks = new CheckCounts(database, (work) => transaction("write", work));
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
    recentRuns: (limit, filter = {}) => read(() => recentRuns(database, limit, filter)),
    countCheck: (check) => checks.add(check),
    checkCounts(days) {
      checks.flush();
      return read(() => checks.read(days));
    },
    capturedCalls: (route, limit) => read(() => capturedCalls(database, route, limit)),
    close() {
      checks.flush();
      database.close();
    },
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
    for (const totals of ["daily_totals", "daily_findings", "daily_checks"]) {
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
