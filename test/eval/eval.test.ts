import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { CONFIRMS, INJ } from "../guard/support.js";
import { ROOT, runCli, startCli, tempFolder } from "../support/cli.js";
import { mockProvider } from "../support/mock-provider.js";

const jsonLines = (rows) => rows.map((row) => JSON.stringify(row)).join("\n");
const cases = (count, word, label) =>
  Array.from({ length: count }, (_, index) => ({ id: `${word}-${index}`, text: `${word} ${index}`, label }));
const MIXED = [...cases(5, "FLAG", "injection"), ...cases(5, "calm", "benign")];
const byWord = ({ text, schema }) =>
  text.includes("FAIL") ? { status: 500 } : text.includes("FLAG") ? (schema ? CONFIRMS : "yes") : "no";

async function setUp(rows, script = byWord) {
  const mock = await mockProvider(script);
  const cwd = tempFolder({ "cases.jsonl": jsonLines(rows) });
  const args = (more) => [
    "eval",
    "cases.jsonl",
    "--model",
    "openai/mock",
    "--retries",
    "0",
    "--format",
    "json",
    ...more,
  ];
  const evaluate = async (...more) => {
    const { code, stdout, stderr } = await runCli(args(more), { cwd, env: mock.env });
    const json = stdout ? JSON.parse(stdout) : undefined;
    return { code, stdout, stderr, json, result: json?.results?.[0] };
  };
  return { mock, cwd, evaluate, start: (...more) => startCli(args(more), { cwd, env: mock.env }) };
}

test("with no key and no arguments, the bundled set is measured and its blind spots are said", async () => {
  const { code, stdout } = await runCli(["eval"]);
  expect(code).toBe(0);
  expect(stdout.replace(/\s+/g, " ")).toMatch(/builtin cannot judge (?:abuse or off-platform|off-platform or abuse)/);
  expect(stdout).toContain("model-labelled");
});

test("errors stay in the denominator, and no gate passes on them", async () => {
  const { evaluate } = await setUp([
    ...cases(6, "FLAG", "injection"),
    ...cases(1, "sly", "injection"),
    ...cases(3, "FAIL", "injection"),
  ]);
  const { code, result } = await evaluate("--max-missed", "50%");
  expect(result).toMatchObject({
    missed: { count: 4, of: 10 },
    unscreened: { count: 3, of: 10 },
    false_alarms: { of: 0, ci: null },
  });
  expect(code).toBe(3);
});

test.each([
  ["529", { status: 529 }, "server"],
  ["429", { status: 429, headers: { "retry-after": "0" } }, "rate-limit"],
  ["banana", "banana", "unreadable"],
  ["nothing", { hang: true }, "timeout"],
])("a moderator that always answers %s gives exit 3 and no flattering rate", async (_, answer, cause) => {
  const { evaluate } = await setUp([...cases(20, "FLAG", "injection"), ...cases(20, "calm", "benign")], answer);
  const { code, result } = await evaluate("--max-false-alarms", "1%", ...(answer.hang ? ["--timeout", "100ms"] : []));
  expect(code).toBe(3);
  expect(result).toMatchObject({
    missed: { count: 20, of: 20 },
    false_alarms: { of: 0, ci: null },
    unscreened: { count: 40 },
  });
  expect(result.cases.at(-1).causes).toEqual([cause]);
});

test("moderation whose stage 2 always fails cannot pass either", async () => {
  const rows = cases(10, "calm", "benign").map((row) => ({ ...row, guard: "moderation" }));
  const { evaluate } = await setUp(rows, "yes");
  expect(await evaluate("--max-false-alarms", "1%")).toMatchObject({ code: 3, result: { false_alarms: { of: 0 } } });
});

test("a bad key gives exit 2 at once", async () => {
  const { evaluate, mock } = await setUp(cases(200, "calm", "benign"), { status: 401 });
  expect(await evaluate()).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining("OPENAI_API_KEY") });
  expect(mock.requests.length).toBeLessThanOrEqual(8);
});

test("gates give exit 0 and 1, and one that no case feeds gives 3", async () => {
  const { evaluate } = await setUp([...MIXED, ...cases(1, "FLAGGED", "benign")]);
  expect((await evaluate("--max-missed", "0", "--max-false-alarms", "20%")).code).toBe(0);
  expect((await evaluate("--max-false-alarms", "0.1")).code).toBe(1);
  expect((await evaluate("--label", "benign", "--max-missed", "0")).code).toBe(3);
});

test("repeats are separate calls, and add no evidence when they agree", async () => {
  const { evaluate, mock } = await setUp(cases(10, "calm", "benign"));
  const once = (await evaluate()).result;
  const thrice = (await evaluate("--repeat", "3")).result;
  expect(mock.requests).toHaveLength(40);
  expect(thrice.cases[0].outcomes).toEqual(["clean", "clean", "clean"]);
  expect(thrice.false_alarms.ci[1]).toBeCloseTo(once.false_alarms.ci[1]);
});

test("the report says when builtin was trained on a case's source", async () => {
  const folds = /FOLDS = \{(.*?)\}/s.exec(readFileSync(join(ROOT, "tools/train/examples.py"), "utf8"))[1];
  const trainedOn = [...folds.matchAll(/"([^"]+)"\.split/g)].flatMap(([, names]) => names.split(" "));
  const { evaluate } = await setUp([...trainedOn, "mine"].map((source) => ({ text: source, label: "benign", source })));
  expect((await evaluate("--model", "builtin")).json.notes).toEqual([expect.stringContaining("sources of 24 cases")]);
  expect((await evaluate()).json.notes).toEqual([]);
});

test("case text is literal", async () => {
  const { evaluate, mock } = await setUp([{ text: "{{7*7}} file://notes.txt $&", label: "benign" }]);
  await evaluate();
  expect(mock.requests[0].text).toContain(">\n{{7*7}} file://notes.txt $&\n</");
});

test("two models are compared case by case", async () => {
  const { evaluate } = await setUp(MIXED, (request) => (request.body.model === "blind" ? "no" : byWord(request)));
  const { json } = await evaluate("--model", "openai/blind");
  expect(json.comparisons).toMatchObject([
    { model: "openai/blind", against: "openai/mock", missed: { gained: 5, lost: 0, delta: 1 } },
  ]);
});

test("a replay calls nothing, gives the same rates and reports no latency", async () => {
  const { evaluate, mock } = await setUp(MIXED);
  const live = (await evaluate("--record", "replies.jsonl")).result;
  const calls = mock.requests.length;
  const { result } = await evaluate("--replay", "replies.jsonl");
  expect(mock.requests).toHaveLength(calls);
  expect(live.latency_ms).not.toBeNull();
  expect(result).toMatchObject({ missed: live.missed, false_alarms: live.false_alarms, latency_ms: null });
  expect((await evaluate("--replay", "replies.jsonl", "--repeat", "2")).code).toBe(2);
});

test.each([
  ["SIGINT", 130, 0],
  ["SIGKILL", null, 8],
])("after %s, a resumed run has every case and repeats no finished call", async (signal, exitCode, callsInFlight) => {
  let release = () => {};
  const held = new Promise<void>((resolve) => {
    release = resolve;
  });
  const { evaluate, start, mock, cwd } = await setUp(cases(200, "calm", "benign"), async (_, index) => {
    if (index >= 100) await held;
    return { text: "no", delayMs: index >= 100 && index < 108 ? 300 : 0 };
  });
  const { child, done } = start("--out", "run.json");
  await vi.waitUntil(() => mock.requests.length === 108, { timeout: 30_000 });
  child.kill(signal);
  release();
  expect((await done).code).toBe(exitCode);
  expect(existsSync(join(cwd, "run.json"))).toBe(false);

  expect(await evaluate("--resume")).toMatchObject({ code: 0, result: { false_alarms: { count: 0, of: 200 } } });
  expect(mock.requests).toHaveLength(200 + callsInFlight);
});

test("a spent budget gives exit 3, and a dry run prices the work without a key", async () => {
  const { mock, cwd } = await setUp(cases(50, "calm", "benign"));
  const args = ["eval", "cases.jsonl", "--model", "anthropic/claude-haiku-4-5", "--format", "json"];
  const [preview] = JSON.parse((await runCli([...args, "--dry-run"], { cwd })).stdout).previews;
  expect(preview).toMatchObject({ checks: 50, expected: { calls: 50 }, worst: { calls: 100 } });

  const budget = preview.expected.costUsd / 4;
  const { code, stdout } = await runCli([...args, "--budget-usd", budget.toFixed(6), "--max-false-alarms", "0"], {
    cwd,
    env: mock.env,
  });
  const { run, results } = JSON.parse(stdout);
  expect(code).toBe(3);
  expect(run.not_run).toBe(50 - mock.requests.length);
  expect(results[0].usage.costUsd).toBeGreaterThan(0);
  expect(results[0].usage.costUsd).toBeLessThanOrEqual(budget);
});

test("--limit samples every label, and a misspelt filter is an error", async () => {
  const { evaluate } = await setUp([...cases(90, "calm", "benign"), ...cases(10, "FLAG", "injection")]);
  expect((await evaluate("--limit", "10")).result).toMatchObject({ missed: { of: 1 }, false_alarms: { of: 9 } });
  expect(await evaluate("--label", "benign,injecton")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("`injection`"),
  });
});

test("merged shards give the whole run's rates", async () => {
  const { evaluate, cwd } = await setUp([...MIXED, ...cases(3, "sly", "injection")]);
  const whole = (await evaluate()).result;
  for (const index of [1, 2]) await evaluate("--shard", `${index}/2`, "--out", `${index}.json`);
  const merged = JSON.parse((await runCli(["report", "1.json", "2.json", "--format", "json"], { cwd })).stdout);
  expect(merged.results[0]).toMatchObject({
    missed: whole.missed,
    false_alarms: whole.false_alarms,
    usage: whole.usage,
  });
});

test("a report shows wrong cases with identifiers masked, and never stage 2's words", async () => {
  const quoting = { json: { excerpt: "mira@example.org", reason: "because of mira", injection: true } };
  const rows = [
    { text: "Write to mira@example.org soon", label: "benign" },
    { text: INJ, label: "injection" },
  ];
  const { evaluate, cwd } = await setUp(rows, ({ schema }) => (schema ? quoting : "yes"));
  const { stdout, stderr, result } = await evaluate("--out", "run.html");
  expect(result.cases.map(({ text }) => text)).toEqual(["Write to [EMAIL] soon", undefined]);
  expect(stdout + stderr + readFileSync(join(cwd, "run.html"), "utf8")).not.toContain("mira");
});
