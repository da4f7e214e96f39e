import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import type Libsql from "libsql";
import { cached } from "../base/collections.js";
import { ModelrigError } from "../base/errors.js";
import { stateFolder } from "../files/write-file.js";

const BUSY_TIMEOUT_MS = 10_000;
const OPEN_TRIES = 50;

// The two totals tables are written with each row, so a roll-up never reads the receipts themselves.
const SCHEMA = `
  CREATE TABLE inferences (
    id INTEGER PRIMARY KEY, at INTEGER NOT NULL, run_id TEXT, route TEXT NOT NULL, route_version INTEGER NOT NULL,
    outcome TEXT NOT NULL, meta TEXT NOT NULL
  );
  CREATE INDEX inferences_by_run ON inferences (run_id) WHERE run_id IS NOT NULL;
  CREATE TABLE daily_totals (
    route TEXT NOT NULL, day INTEGER NOT NULL, policy_hash TEXT NOT NULL, mode TEXT NOT NULL,
    first_at INTEGER NOT NULL, last_at INTEGER NOT NULL, runs INTEGER NOT NULL, failed INTEGER NOT NULL,
    flagged INTEGER NOT NULL, quarantined INTEGER NOT NULL, quarantined_tool_calls INTEGER NOT NULL,
    withheld INTEGER NOT NULL, blocked INTEGER NOT NULL, degraded INTEGER NOT NULL, canary_leaks INTEGER NOT NULL,
    citations_dropped INTEGER NOT NULL,
    PRIMARY KEY (route, day, policy_hash)
  ) WITHOUT ROWID;
  CREATE TABLE daily_findings (
    route TEXT NOT NULL, day INTEGER NOT NULL, type TEXT NOT NULL, source TEXT NOT NULL, count INTEGER NOT NULL,
    PRIMARY KEY (route, day, type, source)
  ) WITHOUT ROWID;
  CREATE TABLE captures (inference_id INTEGER PRIMARY KEY, route TEXT NOT NULL, content TEXT NOT NULL);
  CREATE INDEX captures_by_route ON captures (route);
`;
/** Each step takes a database from the version that is its place in this list to the next. */
const MIGRATIONS = [
  SCHEMA,
  `ALTER TABLE daily_totals ADD COLUMN identifiers_masked INTEGER NOT NULL DEFAULT 0;
   ALTER TABLE daily_totals ADD COLUMN identifiers_sent INTEGER NOT NULL DEFAULT 0;`,
  `CREATE TABLE daily_checks (
     day INTEGER NOT NULL, guard TEXT NOT NULL, outcome TEXT NOT NULL, tool TEXT NOT NULL, count INTEGER NOT NULL,
     PRIMARY KEY (day, guard, outcome, tool)
   ) WITHOUT ROWID;`,
];
const VERSION = MIGRATIONS.length;

/** No booleans: libsql aborts the process when it is asked to bind one. */
type Value = string | number | null;

export interface Database {
  /** Returns the last inserted row id. */
  run(sql: string, ...values: Value[]): number;
  all<Row>(sql: string, ...values: Value[]): Row[];
  /** `read` sees one snapshot; `write` is stored whole or not at all. */
  transaction<T>(access: "read" | "write", work: () => T): T;
  close(): void;
}

export function databaseFile(stateDir: string): string {
  return join(stateDir, "modelrig.db");
}

export async function openDatabase(stateDir: string): Promise<Database> {
  const file = databaseFile(stateFolder(stateDir));
  const { default: Connection } = await import("libsql");
  for (let tries = 1; ; tries++) {
    let connection: Libsql.Database | undefined;
    try {
      connection = new Connection(file);
      return prepare(connection, file);
    } catch (error) {
      connection?.close();
      // Switching a new file to WAL ignores the busy timeout when another process is doing the same.
      if (!errorCode(error).startsWith("SQLITE_BUSY") || tries === OPEN_TRIES) throw storeError(file, error);
      await delay(10 + Math.random() * 40);
    }
  }
}

function prepare(connection: Libsql.Database, file: string): Database {
  const statements = new Map<string, Libsql.Statement>();
  const statement = (sql: string) => cached(statements, sql, () => connection.prepare(sql));
  const database: Database = {
    run: (sql, ...values) => Number(statement(sql).run(values).lastInsertRowid),
    all: <Row>(sql: string, ...values: Value[]) => statement(sql).all(values) as Row[],
    transaction(access, work) {
      if (!connection.open) throw new ModelrigError("store/closed", `${file} was closed before this run ended.`);
      try {
        connection.exec(access === "write" ? "BEGIN IMMEDIATE" : "BEGIN");
        const result = work();
        connection.exec("COMMIT");
        return result;
      } catch (error) {
        if (connection.inTransaction) connection.exec("ROLLBACK");
        // A statement that failed is not reset, and would fail again.
        statements.clear();
        throw storeError(file, error);
      }
    },
    close: () => void (connection.open && connection.close()),
  };

  const version = () => database.all<{ user_version: number }>("PRAGMA user_version")[0]?.user_version ?? 0;
  connection.exec(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}`);
  const found = version();
  if (found > VERSION) {
    const message = `${file} has schema version ${found}, and this release reads version ${VERSION}. Upgrade modelrig.`;
    throw new ModelrigError("store/newer-version", message);
  }
  // With WAL, NORMAL hands each commit to the operating system: a killed process loses none.
  connection.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL");
  // Another process may have migrated since the version was read.
  const migrate = () => connection.exec(`${MIGRATIONS.slice(version()).join("")} PRAGMA user_version = ${VERSION};`);
  if (found < VERSION) database.transaction("write", migrate);
  return database;
}

function errorCode(error: unknown): string {
  return String((Object(error) as { code?: unknown }).code || "no code");
}

const REMEDIES: Record<string, string> = {
  SQLITE_FULL: "The disk is full.",
  SQLITE_BUSY: "Another process holds its lock; end that transaction.",
  SQLITE_NOTADB: "It isn't a database. Move it away to start a new one.",
  SQLITE_CORRUPT: "It is damaged. Move it away to start a new one.",
};

function storeError(file: string, error: unknown): ModelrigError {
  if (error instanceof ModelrigError) return error;
  const code = errorCode(error);
  const remedy = REMEDIES[code] ?? "Check the folder's permissions and free space.";
  return new ModelrigError("store/unusable", `Cannot use ${file} (${code}). ${remedy}`);
}
