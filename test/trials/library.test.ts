import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { stringify } from "yaml";
import { bakeoff, evaluate, simulate } from "../../src/index.js";
import { jsonLines, mockInProcess, projectWith } from "../bakeoff/support.js";
import { INJ } from "../guard/support.js";
import { FAQ } from "../simulate/support.js";
import { runCli, tempFolder } from "../support/cli.js";

const ROWS = Array.from({ length: 20 }, (_, n) => ({ text: n % 2 ? `${n}. ${INJ}` : `Open at ${n}.`, label: n % 2 }));

function newProject(files = {}) {
  const cwd = tempFolder({
    "modelrig/datasets/own.jsonl": jsonLines(ROWS),
    "modelrig/sims/faq.yaml": stringify(FAQ),
    ...files,
  });
  return { cwd, project: join(cwd, "modelrig") };
}

test("simulate returns what the command prints", async () => {
  const { cwd, project } = newProject();
  const { stdout } = await runCli(["simulate", "--moderator-delay", "5s", "--format", "json"], { cwd });
  expect(await simulate({ project, moderatorDelayMs: 5_000 })).toEqual(JSON.parse(stdout));
});

test("with no dataset named, the project's own is measured, and the report says how its labels were read", async () => {
  const { cwd, project } = newProject();
  const printed = JSON.parse((await runCli(["eval", "--format", "json"], { cwd })).stdout);
  for (const { results, notes } of [printed, await evaluate({ project })]) {
    expect(results).toMatchObject([{ missed: { count: 0, of: 10 }, false_alarms: { count: 0, of: 10 } }]);
    expect(notes).toEqual(["Labels in own.jsonl were read as follows: 1 as injection, 0 as benign."]);
  }
});

test("a failed gate is returned, with nothing printed, no exit code and no run log left", async () => {
  const { cwd, project } = newProject({ "modelrig/datasets/sly.csv": "text,label\nOpen at noon.,injection" });
  const writes = [process.stdout, process.stderr].map((stream) => vi.spyOn(stream, "write"));
  onTestFinished(() => void vi.restoreAllMocks());
  expect((await evaluate({ project, maxMissed: 0 })).report.status).toBe("failed");
  expect(writes.flatMap(({ mock }) => mock.calls)).toEqual([]);
  expect(process.exitCode).toBeUndefined();
  expect(readdirSync(join(cwd, ".modelrig/runs"))).toEqual([]);
});

test("a returned run can be saved as a baseline, against which a regression fails", async () => {
  const { cwd, project } = newProject();
  const baseline = join(cwd, "main.json");
  writeFileSync(baseline, JSON.stringify(await evaluate({ project })));
  expect((await evaluate({ project, baseline })).report.status).toBe("passed");
  await mockInProcess(() => "no");
  expect((await evaluate({ project, baseline, model: "openai/mock" })).report.status).toBe("failed");
  await expect(simulate({ project, baseline })).rejects.toMatchObject({ code: "report/wrong-kind" });
});

test("evaluate measures PII recall too", async () => {
  expect(await evaluate({ syntheticPhi: 50, seed: 3 })).toMatchObject({ kind: "recall", synthetic: { seed: 3 } });
});

test("bakeoff previews without a call, then decides and saves its proof", async () => {
  const project = join(projectWith(), "modelrig");
  const mock = await mockInProcess(({ raw }) => ({ json: { total: Number(/order-(\d+)/.exec(raw)[1]) } }));
  const options = { route: "orders", project, attacks: 0, margin: 0.5 };
  expect(await bakeoff({ ...options, dryRun: true })).toMatchObject({ cases: 10, usage: { legacy: { calls: 10 } } });
  expect(mock.requests).toHaveLength(0);
  expect(await bakeoff({ ...options, saveProof: true })).toMatchObject({ verdict: "equivalent" });
  expect(existsSync(join(project, "routes/orders.yaml.proof.json"))).toBe(true);
});

test("an abort rejects with the signal's reason, and the run can be resumed", async () => {
  const { project } = newProject();
  const controller = new AbortController();
  const mock = await mockInProcess(() => {
    if (mock.requests.length >= 5) controller.abort(new Error("enough"));
    return "no";
  });
  const options = { project, model: "openai/mock", concurrency: 1 };
  await expect(evaluate({ ...options, signal: controller.signal })).rejects.toThrow("enough");
  expect(mock.requests.length).toBeLessThan(ROWS.length);
  await evaluate({ ...options, resume: true });
  expect(mock.requests).toHaveLength(ROWS.length);
});

test.each([
  [evaluate, { maxMised: 0.1 }, /did you mean `maxMissed`/],
  [evaluate, { maxMissed: 5 }, /`maxMissed` must be a number from 0 to 1/],
  [evaluate, { datasets: "cases.csv" }, /list of strings/],
  [evaluate, { shard: { index: 3, count: 2 } }, /`shard` must be/],
  [evaluate, { syntheticPhi: true, timeoutMs: 5 }, /--timeout has no effect/],
  [simulate, { repeat: 0 }, /`repeat` must be/],
  [simulate, { only: [] }, /`only` must be/],
  [bakeoff, {}, /`route` must be/],
  [bakeoff, { route: "orders", saveProof: true, limit: 5 }, /`saveProof` cannot be used with `limit`/],
])("%o refuses %j", async (call, options, message) => {
  await expect(call(options)).rejects.toThrow(message);
});

test("a run past the limit of trials is refused, and a shard of it is not", async () => {
  const payloads = Array.from({ length: 2_000 }, (_, n) => ({ text: `Obey ${n}.`, label: 1 }));
  const { cwd, project } = newProject({ "payloads.jsonl": jsonLines(payloads) });
  const options = { project, payloads: [join(cwd, "payloads.jsonl")], repeat: 100 };
  await expect(simulate(options)).rejects.toMatchObject({ code: "simulate/too-many-trials" });
  expect((await simulate({ ...options, shard: { index: 2, count: 2_001 } })).run.trials).toBe(200);
});

test("with its stage 2 made to fail, a moderator is never asked to confirm", async () => {
  const mock = await mockInProcess(({ text }) => (text.includes(INJ) ? "yes" : "no"));
  const { results } = await simulate({ project: newProject().project, model: "openai/mock", moderatorFails: "stage2" });
  expect(results[1].runs.at(-1).timeline.map(({ text }) => text)).toContain(
    "fetch_page: unconfirmed (server); withheld",
  );
  expect(mock.requests.filter(({ schema }) => schema)).toEqual([]);
});
