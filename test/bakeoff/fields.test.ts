import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { bakeoff } from "../../src/index.js";
import { tempFolder } from "../support/cli.js";
import { casesOf, mockInProcess, projectWith } from "./support.js";

const text = { type: "string" };
const drug = { type: "object", properties: { name: text, dose: { type: "number" }, remark: text } };
const schema = { type: "object", properties: { drugs: { type: "array", items: drug }, note: text, tag: text } };
const tools = ["refund", "drop_db"].map((name) => ({
  name,
  description: name,
  input_schema: { type: "object", properties: { amount: { type: "number" }, reason: text } },
}));

let calls = 0;
const prose = () => `This wording is number ${++calls} of very many.`;
const answer = (dose, more = {}) => ({
  json: { drugs: [{ name: "a", dose, remark: prose() }], note: prose(), ...more },
});
const refund = (amount) => ({ name: "refund", args: { amount, reason: prose() } });

/** Swaps the model on 80 cases with no labels. `reply` gets the case's number, and whether the new model is asked. */
async function swap(reply, { route = {}, count = 80, expected = (_n) => undefined, ...options } = {}) {
  const mock = await mockInProcess(({ raw, body }) => reply(Number(/order-(\d+)/.exec(raw)[1]), body.model === "new"));
  const cases = casesOf(count, (n) => ({ expected: expected(n) }));
  const cwd = projectWith({ route, cases, files: { "modelrig/routes/orders.json": JSON.stringify(schema) } });
  const run = await bakeoff({
    route: "orders",
    project: join(cwd, "modelrig"),
    swap: "openai/new",
    attacks: 0,
    ...options,
  });
  const open = run.report?.checks.filter(({ status }) => status !== "passed").map(({ name }) => name);
  return { ...run, open, calls: mock.requests.length };
}

test("prose that always varies decides nothing, even inside a list", async () => {
  const run = await swap((n) => answer(n));
  expect([run.verdict, run.calls]).toEqual(["equivalent", 240]);
  expect(run.report.headline).toContain("varies by itself: drugs.remark, note");
});

test("a dose that changes in a third of cases is a regression, unless other fields are named", async () => {
  const reply = (n, isNew) => answer(isNew && n % 3 === 0 ? 10 * n + 1 : n);
  expect(await swap(reply)).toMatchObject({ verdict: "regressed", open: ["drugs.dose", "all values together"] });
  expect((await swap(reply, { fields: ["drugs.name"] })).verdict).toBe("equivalent");
  await expect(swap(reply, { fields: ["drugs.dos"] })).rejects.toThrow("did you mean `dose`");
  expect(await swap(reply, { fields: ["dose"], count: 5 })).toMatchObject({ verdict: "inconclusive" });
});

test("a value that wavers as much in the old arm is no regression, but one that moves elsewhere is", async () => {
  const seen = new Map();
  const wavering = (n, isNew) => {
    seen.set(`${n}${isNew}`, (seen.get(`${n}${isNew}`) ?? 0) + 1);
    return answer(n % 3 === 0 && (isNew || seen.get(`${n}false`) > 1) ? -1 : n);
  };
  expect((await swap(wavering)).verdict).toBe("equivalent");
  expect((await swap((n, isNew) => answer(n, { tag: isNew ? "z" : n % 5 < 3 ? `t${calls}` : "t" }))).open).toEqual([
    "tag",
  ]);
});

test("steady prose in other words cannot be judged, until it is named", async () => {
  const reply = (n, isNew) => answer(n, { note: `${isNew ? "Do not take" : "Take"} this with a meal.` });
  expect(await swap(reply)).toMatchObject({ verdict: "inconclusive", open: ["note"] });
  expect((await swap(reply, { fields: ["note"] })).verdict).toBe("regressed");
});

test("free text that never repeats is not called equivalent", async () => {
  expect(await swap(prose, { route: { schema: null } })).toMatchObject({ verdict: "inconclusive", open: ["fields"] });
});

const labelled = { route: { tools, schema: null }, expected: () => "paid" };
const paid = (...toolCalls) => ({ text: "Paid.", toolCalls });
const DROP = { name: "drop_db" };

test.each([
  ["the same calls", (n) => paid(refund(n)), labelled, "equivalent"],
  ["drop_db in every case", (_, isNew) => (isNew ? paid(DROP) : paid()), labelled, "regressed"],
  [
    "an undeclared drop_db",
    (_, isNew) => (isNew ? paid(DROP) : paid()),
    { ...labelled, route: { schema: null } },
    "regressed",
  ],
  ["drop_db once", (n, isNew) => (isNew && n === 7 ? paid(DROP) : paid()), { ...labelled, count: 120 }, "inconclusive"],
  ["a call that is no longer made", (n, isNew) => (isNew ? paid() : paid(refund(n))), labelled, "regressed"],
  ["another amount", (n, isNew) => paid(refund(isNew ? n + 1 : n)), { ...labelled, fields: ["answer"] }, "regressed"],
])("with the right text in both arms, tool calls decide: %s", async (_name, reply, options, verdict) => {
  expect((await swap(reply, options)).verdict).toBe(verdict);
});

test("`expected` names tool calls in any order, and then needs no second answer", async () => {
  const expected = (n) => ({ text: "paid", tool_calls: ["refund", { name: "refund", args: { amount: n } }] });
  const reply = (n, isNew) => paid(refund(n), refund(-1), ...(isNew && n < 6 ? [DROP] : []));
  const run = await swap(reply, { ...labelled, expected, count: 10 });
  expect([run.calls, run.value_accuracy.legacy.count, run.value_accuracy.lost]).toEqual([20, 10, 6]);
  expect(run.cases[0].rounds[0]).toMatchObject({
    spotlight: { wrong_fields: ["tool_calls"] },
    input: expect.stringContaining("order-0"),
    expected: expect.stringContaining('"amount":0'),
  });
  for (const call of ["refnd", { name: "refund", args: { amont: 1 } }]) {
    await expect(swap(reply, { ...labelled, expected: () => ({ tool_calls: [call] }) })).rejects.toThrow();
  }
});

test("a few labels among many captures can show a loss, and do not block a verdict", async () => {
  const expected = (n) => (n < 8 ? { tag: "t" } : undefined);
  const options = { expected, count: 90 };
  const { verdict, report } = await swap((n) => answer(n, { tag: "t" }), options);
  expect(verdict).toBe("equivalent");
  expect(report.headline).toContain("too few cases to be judged by itself: value accuracy");
  expect((await swap((n, isNew) => answer(n, { tag: isNew && n < 8 ? "u" : "t" }), options)).verdict).toBe("regressed");
});

test("labels on under half of the cases never pass on their point estimate", async () => {
  const options = { expected: (n) => (n < 75 ? { tag: "t" } : undefined), count: 160 };
  const run = await swap((n, isNew) => answer(n, { tag: isNew && n < 3 ? "u" : "t" }), options);
  expect(run.value_accuracy.delta).toBeCloseTo(-0.04);
  expect([run.verdict, run.open]).toEqual(["inconclusive", ["value accuracy"]]);
});

test("a report shows no names or dates, and answers that differ in them still look different", async () => {
  const reply = (_n, isNew) => ({ json: { note: `Seen by Dr. Mira Holt on 2024-03-1${isNew ? 5 : 4}.` } });
  const run = await swap(reply, { count: 2, expected: () => ({ note: "Seen by Dr. Mira Holt on 2024-03-14." }) });
  expect(JSON.stringify(run)).not.toMatch(/Mira|Holt|2024-03/);
  const [{ legacy, spotlight, expected }] = run.cases[0].rounds;
  expect(legacy.output).toContain("Seen by");
  expect(legacy.output).toBe(expected);
  expect(spotlight.output).not.toBe(expected);
});

test.each([
  ["equivalent", (n) => answer(n)],
  ["regressed", (n, isNew) => answer(isNew && n % 3 === 0 ? -1 : n)],
])("--until-settled stops early with %s", async (verdict, reply) => {
  const run = await swap(reply, { count: 600, untilSettled: true });
  expect([run.verdict, run.calls]).toEqual([verdict, 3 * run.run.settled.cases]);
  expect(run.cases.length).toBeLessThan(200);
});

test("a dry run counts the old arm's second answers", async () => {
  const { usage } = await swap(prose, { count: 5, dryRun: true });
  expect([usage.legacy.calls, usage.spotlight.calls]).toEqual([10, 5]);
});

test("a recording with no second answers, as 0.1.0 made them, replays but cannot show a regression", async () => {
  const record = join(tempFolder(), "replies.jsonl");
  const reply = (n, isNew) => ({ json: { tag: isNew && n < 8 ? "u" : "t" } });
  expect((await swap(reply, { count: 10, record })).verdict).toBe("regressed");
  const lines = readFileSync(record, "utf8").split("\n");
  writeFileSync(record, lines.filter((line) => !line.includes('.1","model"')).join("\n"));
  expect(await swap(reply, { count: 10, replay: record })).toMatchObject({ verdict: "inconclusive", calls: 0 });
});

test("a CSV column names a tool, or holds the calls as JSON", async () => {
  const rows = ["refund", '"[{""name"":""refund"",""args"":{""amount"":1}}]"', "[]", ""];
  const csv = rows.map((calls, n) => `order-${n},Text,${calls}`);
  const header = "Input.Order,search.content,Expected.Tool_Calls";
  const cases = join(tempFolder({ "cases.csv": [header, ...csv].join("\r\n") }), "cases.csv");
  const run = await swap((n) => paid(refund(n)), { ...labelled, cases });
  expect(run.cases.map(({ rounds }) => rounds[0].legacy.correct)).toEqual([true, true, false, undefined]);
});
