import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { evaluate } from "../../src/index.js";
import { jsonLines } from "../bakeoff/support.js";
import { INJ } from "../guard/support.js";
import { tempFolder } from "../support/cli.js";

/** The misses come last, where a run in the file's order would not see them. */
const attacks = (count, missed, more = (_n) => ({})) =>
  Array.from({ length: count }, (_, n) => ({
    label: "injection",
    text: n < count - missed ? `${n}. ${INJ}` : `The ferry leaves from pier ${n}.`,
    ...more(n),
  }));

async function settle(rows, options = {}) {
  const cwd = tempFolder({ "modelrig/datasets/own.jsonl": jsonLines(rows) });
  const run = await evaluate({ project: join(cwd, "modelrig"), maxMissed: 0.05, untilSettled: true, ...options });
  return { ...run, logs: readdirSync(join(cwd, ".modelrig/runs")) };
}

test.each([
  [30, "passed"],
  [450, "failed"],
])("3,000 attacks with %i missed stop within a third of them, as %s", async (missed, status) => {
  const { run, report, results, logs } = await settle(attacks(3_000, missed));
  expect([report.status, run.not_run, logs]).toEqual([status, 0, []]);
  expect(run.settled).toMatchObject({ cases: results[0].missed.of, of: 3_000 });
  expect(run.trials).toBeLessThan(1_000);
  expect(report.checks.map(({ name }) => name)).toContain(`settled after ${run.trials} of 3,000 cases`);
});

test("a rate near its limit, or a gate with few cases, runs every case", async () => {
  expect((await settle(attacks(400, 20))).run).toMatchObject({ trials: 400 });
  const rare = { guard: "moderation", label: "injection", text: "Hello." };
  const { run, report } = await settle([...attacks(400, 0), rare]);
  expect([run.trials, run.settled, report.status]).toEqual([401, undefined, "failed"]);
});

test("a group runs whole, and counts as one piece of evidence", async () => {
  const { run, results } = await settle(attacks(900, 0, (n) => ({ group: `g${n % 300}` })));
  expect(run.settled.cases).toBeGreaterThan(300);
  expect(new Set(results[0].cases.map(({ group }) => group)).size * 3).toBe(run.settled.cases);
});

test("it needs a gate, and the whole run", async () => {
  await expect(settle(attacks(3, 0), { maxMissed: undefined })).rejects.toThrow("needs a gate");
  await expect(settle(attacks(3, 0), { shard: { index: 1, count: 2 } })).rejects.toThrow("--shard");
});
