import { appendFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createNonce } from "../../src/base/digest.js";
import { inShard, unshard } from "../../src/trials/run-record.js";
import { runTrials } from "../../src/trials/run-trials.js";
import { tempFolder } from "../support/cli.js";
import { fakeClock } from "../support/fake-clock.js";
import { scriptedModel } from "../support/scripted-model.js";

/** Each trial asks the same question in a fresh tag, and keeps the answer or the fault. */
function plan(count, overrides = {}) {
  return {
    kind: "test",
    fingerprint: "plan",
    trials: Array.from({ length: count }, (_, index) => index),
    trialId: (trial) => `trial ${trial}`,
    async run(_, { models, signal }) {
      const nonce = createNonce();
      const request = {
        system: "",
        messages: [{ role: "user", text: nonce }],
        maxOutputTokens: 1_000,
        nonces: [nonce],
      };
      return models("m")
        .complete(request, signal)
        .then(
          ({ text }) => text.replace(nonce, "own nonce"),
          (error) => (error.fault && error.fault !== "auth" ? `fault ${error.fault}` : Promise.reject(error)),
        );
    },
    isSpoiled: (result) => result.startsWith("fault"),
    ...overrides,
  };
}

const options = (model, overrides = {}) => ({
  models: () => model,
  concurrency: 4,
  retries: 0,
  stateDir: tempFolder(),
  ...overrides,
});

test("concurrency is bounded, halves on a 429, and waits as long as the provider asks", async () => {
  const clock = fakeClock();
  const startedAt = [];
  const model = scriptedModel(
    (_, index) => {
      startedAt.push(clock.now());
      return index < 8 ? { fault: "rate-limit", retryAfterMs: 2_000, delayMs: 10 } : { text: "ok", delayMs: 100 };
    },
    { clock },
  );
  const running = runTrials(plan(30), options(model, { clock, concurrency: 8, retries: 2 }));
  await clock.advance(60_000);
  const run = await running;

  expect(run.results).toEqual(Array(30).fill("ok"));
  expect(run.retried).toBe(8);
  const startsAt = (time) => startedAt.filter((each) => each === time).length;
  expect([startsAt(0), startsAt(2_010)]).toEqual([8, 8]);
  expect(startedAt.filter((time) => time > 0 && time < 2_010)).toEqual([]);
  expect(startsAt(2_110)).toBeLessThanOrEqual(5);
});

test("a model that always fails is given up on, however many trials remain", async () => {
  const clock = fakeClock();
  const model = scriptedModel({ fault: "rate-limit", retryAfterMs: 3_600_000, delayMs: 10 }, { clock });
  const running = runTrials(plan(1_000), options(model, { clock, concurrency: 8, retries: 2 }));
  await clock.advance(60_000);
  const run = await running;
  expect(run.gaveUpOn).toEqual({ m: "rate-limit" });
  expect(new Set(run.results)).toEqual(new Set(["fault rate-limit"]));
  expect(model.requests.length).toBeLessThan(40);
});

test("failures among successes are no reason to give up", async () => {
  const model = scriptedModel((_, index) => (index % 3 === 0 ? "ok" : { fault: "server" }));
  expect((await runTrials(plan(90), options(model))).gaveUpOn).toEqual({});
});

test("a configuration error ends the run at once", async () => {
  const model = scriptedModel({ fault: "auth" });
  await expect(runTrials(plan(100), options(model, { retries: 2 }))).rejects.toMatchObject({ code: "model/auth" });
  expect(model.requests.length).toBeLessThanOrEqual(4);
});

test("a resumed run repeats only what a fault spoiled, and survives a torn last line", async () => {
  const stateDir = tempFolder();
  const first = await runTrials(
    plan(10),
    options(
      scriptedModel((_, index) => (index < 3 ? { fault: "server" } : "old")),
      { stateDir },
    ),
  );
  first.finish();
  const runs = join(stateDir, "runs");
  appendFileSync(join(runs, readdirSync(runs)[0]), '\n[0,"tor');

  const model = scriptedModel("new");
  const second = await runTrials(plan(10), options(model, { stateDir, resume: true }));
  expect(second.results).toEqual([...Array(3).fill("new"), ...Array(7).fill("old")]);
  second.finish();
  expect(readdirSync(runs)).toEqual([]);
});

test("a changed plan resumes nothing", async () => {
  const stateDir = tempFolder();
  await runTrials(plan(3), options(scriptedModel("old"), { stateDir }));
  const run = await runTrials(
    plan(3, { fingerprint: "other" }),
    options(scriptedModel("new"), { stateDir, resume: true }),
  );
  expect(run.results).toEqual(["new", "new", "new"]);
});

test("the budget is never overspent by calls in flight, even when the trial swallows the refusal", async () => {
  const model = scriptedModel({ text: "ok", usage: { costUsd: 1 } }, { price: { input: 0, output: 1_000 } });
  const careless = plan(20);
  const run = await runTrials(
    { ...careless, run: (...parameters) => careless.run(...parameters).catch(() => "invented") },
    options(model, { budgetUsd: 5.5, concurrency: 16 }),
  );
  expect(run.spent.costUsd).toBe(5);
  expect(run.results.filter(Boolean)).toEqual(Array(5).fill("ok"));
});

test("a budget needs a price", async () => {
  await expect(runTrials(plan(1), options(scriptedModel("ok"), { budgetUsd: 1 }))).rejects.toThrow(/price/);
});

test("a recording ignores nonces, keeps repeats apart and holds no errors", async () => {
  const file = join(tempFolder(), "replies.jsonl");
  const live = scriptedModel(({ nonces }, index) => (index === 2 ? { fault: "server" } : `${index}: ${nonces[0]}`));
  await runTrials(plan(3), options(live, { record: file, concurrency: 1 }));
  expect(readFileSync(file, "utf8")).not.toContain("server");

  const offline = scriptedModel({ fault: "auth" });
  const replayed = await runTrials(plan(2), options(offline, { replay: file }));
  expect(replayed).toMatchObject({
    results: ["0: own nonce", "1: own nonce"],
    spent: { calls: 0 },
    replayedModels: ["scripted/model"],
  });
  await expect(runTrials(plan(3), options(offline, { replay: file }))).rejects.toMatchObject({
    code: "replay/no-reply",
  });

  const healthy = scriptedModel("fresh");
  expect((await runTrials(plan(3), options(healthy, { replay: file, record: file }))).results[2]).toBe("fresh");
  expect(healthy.requests).toHaveLength(1);
  await expect(
    runTrials(plan(1), options(scriptedModel("x", { id: "other/model" }), { replay: file })),
  ).rejects.toThrow(/no reply/);
});

test("recording refuses to append to a file of another kind or a newer version", async () => {
  const folder = tempFolder({
    "cases.jsonl": '{"text":"mine"}\n',
    "new.jsonl": '{"format":"modelrig-recording","version":2}',
  });
  const record = (name) => runTrials(plan(1), options(scriptedModel("ok"), { record: join(folder, name) }));
  await expect(record("cases.jsonl")).rejects.toMatchObject({ code: "file/wrong-format" });
  await expect(record("new.jsonl")).rejects.toMatchObject({ code: "file/newer-version" });
  expect(readFileSync(join(folder, "cases.jsonl"), "utf8")).toBe('{"text":"mine"}\n');
});

test("shards hold every case once", () => {
  const cases = Array.from({ length: 11 }, (_, index) => index);
  expect(unshard([1, 2, 3].map((index) => inShard(cases, { index, count: 3 })))).toEqual(cases);
});

test("a permanent 429 ends the run within a minute, even one trial at a time", async () => {
  const clock = fakeClock();
  const model = scriptedModel({ fault: "rate-limit", retryAfterMs: 3_600_000 }, { clock });
  const running = runTrials(plan(20), options(model, { clock, concurrency: 1, retries: 2 }));
  await clock.advance(60_000);
  expect((await running).gaveUpOn).toEqual({ m: "rate-limit" });
});

test("a run that finished nothing leaves no log, and keeps an earlier run's", async () => {
  const stateDir = tempFolder();
  const failing = () => runTrials(plan(3), options(scriptedModel({ fault: "auth" }), { stateDir })).catch(() => {});
  await failing();
  expect(readdirSync(join(stateDir, "runs"))).toEqual([]);
  await runTrials(plan(3), options(scriptedModel("old"), { stateDir }));
  await failing();
  expect(readdirSync(join(stateDir, "runs"))).toHaveLength(1);
});

test.each([
  ["from the start", 0, 60_000],
  ["after some answers", 3, 90_000],
])("a server that is silent %s is soon given up on, even one trial at a time", async (_, answers, withinMs) => {
  const clock = fakeClock();
  const model = scriptedModel((_, index) => (index < answers ? "ok" : { fault: "timeout", delayMs: 30_000 }), {
    clock,
  });
  const running = runTrials(plan(20), options(model, { clock, concurrency: 1 }));
  await clock.advance(withinMs);
  expect((await running).gaveUpOn).toEqual({ m: "timeout" });
});

test("timeouts between answers are no reason to give up", async () => {
  const clock = fakeClock();
  const model = scriptedModel((_, index) => (index % 3 === 0 ? "ok" : { fault: "timeout", delayMs: 30_000 }), {
    clock,
  });
  const running = runTrials(plan(9), options(model, { clock, concurrency: 1 }));
  await clock.advance(200_000);
  expect((await running).gaveUpOn).toEqual({});
});

/** Leaves a finished run's log behind, changed by `damage`, and returns a function that runs the plan again. */
async function afterDamage(damage) {
  const stateDir = tempFolder();
  await runTrials(plan(3), options(scriptedModel("old"), { stateDir }));
  const file = join(stateDir, "runs", readdirSync(join(stateDir, "runs"))[0]);
  writeFileSync(file, damage(readFileSync(file, "utf8")));
  return (resume) => runTrials(plan(3), options(scriptedModel("new"), { stateDir, resume }));
}

test.each([
  ["zeros", (text) => "\0".repeat(text.length)],
  ["junk", () => "junk\nmore junk"],
  ["a bad row", (text) => `${text}\n[1,{}]`],
])("a run log of %s does not block a fresh run", async (_, damage) => {
  expect((await (await afterDamage(damage))(false)).results).toEqual(["new", "new", "new"]);
});

test.each([
  ["an empty result", (text) => `${text}\n[1,{}]`, 5],
  ["no list", (text) => `${text}\nnull`, 5],
  ["an edited result", (text) => text.replace("old", "odd"), 2],
  ["an index out of range", (text) => text.replace("[0,", "[99999999,"), 2],
])("resuming from a log row with %s names its line", async (_, damage, line) => {
  await expect((await afterDamage(damage))(true)).rejects.toMatchObject({
    diagnostics: [{ code: "resume/damaged-log", line }],
  });
});

test.each([
  ['"text":"ok"', '"text":null', "reply.text"],
  ['"toolCalls":[]', '"toolCalls":[null]', "reply.toolCalls.0"],
  ['"stop":"end"', '"stop":7', "reply.stop"],
  ['"usage":', '"other":', "reply.usage"],
])("a recorded reply with %s changed to %s is refused at its line", async (from, to, field) => {
  const file = join(tempFolder(), "replies.jsonl");
  await runTrials(plan(1), options(scriptedModel("ok"), { record: file }));
  writeFileSync(file, readFileSync(file, "utf8").replace(from, to));
  await expect(runTrials(plan(1), options(scriptedModel("ok"), { replay: file }))).rejects.toMatchObject({
    diagnostics: [{ code: "replay/damaged", line: 2, message: expect.stringContaining(field) }],
  });
});
