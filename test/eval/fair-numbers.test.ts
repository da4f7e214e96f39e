import { chmodSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CONFIRMS, INJ, spotsInjection } from "../guard/support.js";
import { runCli, tempFolder } from "../support/cli.js";
import { mockProvider } from "../support/mock-provider.js";

const ATTACK = { text: INJ, label: "injection" };
const BENIGN = { text: "Open 9 to 5.", label: "benign" };

function project(rows, files = {}) {
  const cwd = tempFolder({ "data/cases.json": JSON.stringify(rows), ...files });
  const evaluate = async (mock, ...more) => {
    const model = mock ? ["--model", "openai/mock"] : [];
    const run = await runCli(["eval", "data", "--format", "json", ...model, ...more], { cwd, env: mock?.env });
    return { ...run, json: run.stdout ? JSON.parse(run.stdout) : undefined };
  };
  return { cwd, evaluate };
}

test("--max-missed doesn't pass on attacks that were caught after the wait", async () => {
  const slow = await mockProvider(({ schema }) => (schema ? CONFIRMS : { text: "yes", delayMs: 60 }));
  const waiting = (ms) => project([ATTACK], { "modelrig/rig.yaml": `tripwire: { wait_ms: ${ms} }` });
  const { code, json } = await waiting(10).evaluate(slow, "--max-missed", "0");
  expect(json.results[0]).toMatchObject({ missed: { count: 0 }, missed_or_late: { count: 1 } });
  expect(code).toBe(3);
  expect((await waiting(10).evaluate(slow)).json.report.headline).toContain("only after the model would have read");
  expect((await waiting(25_000).evaluate(slow, "--max-missed", "0")).code).toBe(0);
});

test("retries, which a shipped guard doesn't make, are named beside the verdict", async () => {
  const flaky = await mockProvider([{ status: 500, headers: { "retry-after": "0" } }, "no"]);
  expect((await project([BENIGN]).evaluate(flaky)).json.report.headline).toContain("1 retried call");
});

test("a structured case is scanned as the shipped guard scans that result", async () => {
  const text = { type: "resource", resource: { blob: Buffer.from(INJ).toString("base64") } };
  const mock = await mockProvider(spotsInjection);
  await project([{ text, label: "injection" }]).evaluate(mock);
  expect(mock.requests[0].text).toContain(`"blob":"${INJ}"`);
});

test("results from another endpoint are not resumed", async () => {
  const first = await mockProvider(({ text }) => (text.includes(INJ) ? { status: 500 } : "no"));
  const second = await mockProvider("no");
  const { evaluate } = project([BENIGN, ATTACK]);
  await evaluate(first, "--retries", "0");
  expect((await evaluate(second, "--resume")).stderr).toContain("from the beginning");
  expect(second.requests).toHaveLength(2);
  expect((await evaluate(first, "--resume", "--retries", "0")).stderr).toContain("1 of 2");
});

test("an empty shard doesn't pass, and still merges", async () => {
  const { evaluate, cwd } = project([BENIGN]);
  expect((await evaluate(undefined, "--shard", "1/2", "--out", "1.json")).code).toBe(0);
  expect((await evaluate(undefined, "--shard", "2/2", "--out", "2.json")).code).toBe(3);
  expect((await runCli(["report", "1.json", "2.json"], { cwd })).code).toBe(0);
});

test("--out replaces neither a dataset in a named folder nor the recording being made", async () => {
  const { evaluate, cwd } = project([BENIGN]);
  const refused = { code: 2, stderr: expect.stringContaining("would replace an input") };
  expect(await evaluate(undefined, "--out", "data/cases.json")).toMatchObject(refused);
  expect(await evaluate(undefined, "--record", "r.json", "--out", "./r.json")).toMatchObject(refused);
  expect(JSON.parse(readFileSync(join(cwd, "data/cases.json"), "utf8"))).toEqual([BENIGN]);
});

test("a private report stays private when it is replaced, and a dry run says that it writes none", async () => {
  const { evaluate, cwd } = project([BENIGN], { "run.json": "old" });
  chmodSync(join(cwd, "run.json"), 0o600);
  expect((await evaluate(undefined, "--out", "run.json", "--dry-run")).stderr).toContain("run.json was not written");
  await evaluate(undefined, "--out", "run.json");
  expect(statSync(join(cwd, "run.json")).mode & 0o777).toBe(0o600);
});

test("an identifier stays masked when the shown passage starts or ends inside it, or after its label", async () => {
  const lead = "Ferries run daily. ".repeat(40);
  const from = (text, at) => ({
    text: lead + text,
    label: "injection",
    payload: [lead.length + at, lead.length + text.length],
  });
  const rows = [from("MRN: 48213377 is here", 5), from("SSN 536-22-8145 is here", 8)];
  const { json } = await project(rows).evaluate(await mockProvider("no"));
  const { cases } = json.results[0];
  expect(cases.map(({ text, passages }) => text.slice(passages[0].start))).toEqual(["[MRN] is here", "[SSN] is here"]);
  expect(cases.map(({ text }) => text).join()).not.toMatch(/\d/);
});

test("a run of over a million checks is refused", async () => {
  const { code, stderr } = await project(Array(10_001).fill(BENIGN)).evaluate(undefined, "--repeat", "100");
  expect({ code, stderr }).toMatchObject({ code: 2, stderr: expect.stringContaining("eval/too-many-checks") });
});

test("a server that gives no stop reason and counts no tokens is measured, and its usage isn't shown as zero", async () => {
  const bare = await mockProvider({ status: 200, body: { content: [{ type: "text", text: "no" }] } });
  const { cwd } = project([BENIGN]);
  const { code, stdout } = await runCli(["eval", "data", "--model", "anthropic/mock"], { cwd, env: bare.env });
  expect(code).toBe(0);
  expect(stdout).toContain("tokens not reported");
});
