import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import Libsql from "libsql";
import { expect, onTestFinished, test, vi } from "vitest";
import { DAY_MS } from "../../src/base/clock.js";
import { openStore, readStore } from "../../src/store/store.js";
import { ROOT, tempFolder } from "../support/cli.js";
import { FINDING, inference } from "./inference.js";

async function storeOf(...rows) {
  const store = await openStore(tempFolder());
  onTestFinished(store.close);
  for (const row of rows) store.record(inference(row));
  return store;
}

function query(stateDir, sql) {
  const database = new Libsql(join(stateDir, "modelrig.db"));
  onTestFinished(() => void database.close());
  return database.prepare(sql).raw().all().flat();
}

function startWriter(stateDir, route, count) {
  const args = ["--import", "tsx", join(import.meta.dirname, "writer.ts"), stateDir, route, String(count)];
  const child = spawn(process.execPath, args, { cwd: ROOT, stdio: ["ignore", "pipe", "inherit"] });
  onTestFinished(() => void child.kill("SIGKILL"));
  const writer = { child, accepted: 0, done: once(child, "close") };
  child.stdout.on("data", (dots) => {
    writer.accepted += dots.length;
  });
  return writer;
}

test("rolls receipts up by route", async () => {
  const later = { at: 3 * DAY_MS };
  const store = await storeOf(
    { screen: null },
    { screen: { mode: "off", policy_hash: "mask-only" } },
    { at: 1, screen: { action: "quarantine", quarantined_tool_calls: 2, findings: [{ ...FINDING, count: 3 }] } },
    { at: 2, screen: { action: "withhold", withheld_segments: 2, quarantined_tool_calls: 1, degraded: true } },
    { ...later, outcome: "blocked", screen: { action: "block", policy_hash: "bbb", findings: [FINDING] } },
    { ...later, outcome: "canary_leaked", screen: { canary_leaked: true, policy_hash: "bbb" } },
    { route: "other'; --", screen: null },
  );
  const [demo, other] = store.screenStats();
  expect(demo).toMatchObject({
    ...{ runs: 6, failed: 1, quarantined: 2, quarantined_tool_calls: 3, withheld: 1, blocked: 1, canary_leaks: 1 },
    screened: { count: 4, of: 6 },
    degraded: { count: 1, of: 5 },
    findings: [{ type: "injection:override", source: "search", count: 4 }],
  });
  expect(demo.policies.map(({ policy_hash, runs, last_seen }) => [policy_hash, runs, last_seen])).toEqual([
    ["mask-only", 1, "1970-01-01T00:00:00.000Z"],
    ["aaa", 2, "1970-01-01T00:00:00.002Z"],
    ["bbb", 2, "1970-01-04T00:00:00.000Z"],
  ]);
  expect(other.degraded).toEqual({ count: 0, of: 0, ci: null });
  expect(store.screenStats({ route: "other'; --" })).toEqual([other]);
  expect(store.screenStats({ since: 3 * DAY_MS + 5 })).toMatchObject([{ runs: 2, findings: [{ count: 1 }] }]);
  expect(store.screenStats().map(({ screened }) => screened.count)).toEqual([4, 0]);
});

test("recent runs group their steps, newest first", async () => {
  const store = await storeOf({}, { run_id: "4" }, { run_id: "b" }, {}, { run_id: "4" });
  const runs = store.recentRuns(3).map(({ run_id, steps }) => [run_id, steps.map(({ id }) => id)]);
  expect(runs).toEqual([
    ["4", [2, 5]],
    [null, [4]],
    ["b", [3]],
  ]);
});

test("a capture comes back whole, and only for its route", async () => {
  const store = await storeOf();
  const capture = { input: { doc: "before\0after \ud800 🎉" }, search: [] };
  store.record(inference(), capture);
  store.record(inference({ route: "other" }), capture);
  expect(store.capturedCalls("demo", 10)).toEqual([
    { id: "capture-1", at: "1970-01-01T00:00:00.000Z", outcome: "ok", capture },
  ]);
});

test("a write that fails leaves nothing, and the store still works", async () => {
  const store = await storeOf();
  const broken = inference({ screen: { findings: [{ ...FINDING, count: null }] } });
  expect(() => store.record(broken)).toThrow(/Cannot use .*modelrig\.db/);
  store.record(inference({ screen: { findings: [FINDING] } }));
  expect([store.recentRuns(5).length, store.screenStats()[0].runs]).toEqual([1, 1]);
  store.close();
  expect(() => store.record(inference())).toThrow(/was closed/);
});

test("a newer or foreign file is refused, with the remedy", async () => {
  const newer = tempFolder();
  new Libsql(join(newer, "modelrig.db")).exec("PRAGMA user_version = 99");
  await expect(openStore(newer)).rejects.toMatchObject({ code: "store/newer-version" });
  await expect(openStore(tempFolder({ "modelrig.db": "not a database ".repeat(99) }))).rejects.toThrow(/Move it away/);
});

test("processes that start together on a new store lose no row", async () => {
  const stateDir = tempFolder();
  const writers = Array.from({ length: 4 }, () => startWriter(stateDir, "demo", 300));
  expect((await Promise.all(writers.map(({ done }) => done))).map(([code]) => code)).toEqual([0, 0, 0, 0]);
  expect(await readStore(stateDir, (store) => store.screenStats())).toMatchObject([{ runs: 1_200 }]);
  const sql = "SELECT count(*) FROM inferences WHERE meta ->> '$.screen.policy_hash' = 'aaa'";
  expect(query(stateDir, sql)).toEqual([1_200]);
});

test("kill -9 loses no accepted row, and leaves no half of one", async () => {
  const stateDir = tempFolder();
  let accepted = 0;
  for (const rows of [1, 200, 700]) {
    const writer = startWriter(stateDir, "demo", 1e9);
    await vi.waitFor(() => expect(writer.accepted).toBeGreaterThanOrEqual(rows), { timeout: 50_000, interval: 5 });
    writer.child.kill("SIGKILL");
    await writer.done;
    accepted += writer.accepted;
  }
  const [{ runs, findings }] = await readStore(stateDir, (store) => store.screenStats());
  expect(runs - accepted).toBeOneOf([0, 1, 2, 3]);
  const counts = query(stateDir, "SELECT (SELECT count(*) FROM inferences), (SELECT count(*) FROM captures)");
  expect([...counts, findings[0].count]).toEqual([runs, runs, runs]);
  expect(query(stateDir, "PRAGMA integrity_check")).toEqual(["ok"]);
});

test("retention deletes old captures from the file, and older receipts with their totals", async () => {
  const stateDir = tempFolder();
  const earlier = await openStore(stateDir);
  for (const days of [40, 10, 1]) {
    earlier.record(inference({ at: Date.now() - days * DAY_MS }), { input: { doc: `written-${days}-days-ago` } });
  }
  earlier.close();
  const store = await openStore(stateDir, { receipts_days: 30, captures_days: 7 });
  expect(store.capturedCalls("demo", 10)).toMatchObject([{ capture: { input: { doc: "written-1-days-ago" } } }]);
  expect([store.recentRuns(10).length, store.screenStats()[0].runs]).toEqual([2, 2]);
  const bytes = readdirSync(stateDir).map((name) => readFileSync(join(stateDir, name), "latin1"));
  expect([...new Set(bytes.join("").match(/written-\d+/g))]).toEqual(["written-1"]);
  store.close();
});
