import { existsSync } from "node:fs";
import { parseExactJson } from "../base/json.js";
import type { Capture, Inference } from "./inference.js";
import { databaseFile, openDatabase } from "./open-database.js";
import { type RecentRun, recentRuns } from "./recent-runs.js";
import { recordInference } from "./record-inference.js";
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
