import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { serve } from "../serve/support.js";
import { runCli } from "../support/cli.js";
import { mockProvider } from "../support/mock-provider.js";
import { REPLAY_BAKEOFF, REPLAY_EVAL, storedProject } from "./support.js";

const POLICY_HASH = "d7374224eae89b25325b25c64cac938b";
const CONVERSATION = "b6d0c86a-ff3a-4f31-a24e-c8edc8cee09f";

const rate = (count, of) => ({ count, of });
const EVAL = {
  results: [{ guard: "tripwire", missed: rate(1, 2), false_alarms: rate(0, 1) }, { guard: "moderation" }],
};

async function printedJson(args, cwd = storedProject()) {
  const { code, stdout, stderr } = await runCli([...args, "--format", "json"], { cwd });
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout);
}

test.each([
  ["eval", EVAL],
  ["pii", { results: [{ recall: rate(1, 1) }] }],
  ["simulate", { results: [{ attack_success: rate(2, 2) }, { attack_success: rate(0, 2) }] }],
  ["bakeoff", { verdict: "equivalent", cases: expect.toSatisfy((cases) => cases.length >= 4) }],
])("the saved run %s.json opens whole, and renders in every format", async (name, expected) => {
  const [cwd, file] = [storedProject(), `runs/${name}.json`];
  const read = (path) => readFileSync(join(cwd, path), "utf8");
  const pages = ["out.html", "out.md", "out.xml"];
  const opened = await printedJson(["report", file, ...pages.flatMap((page) => ["--out", page])], cwd);
  expect(opened).toMatchObject(expected);

  // A migration may add to the measurements and lay the report out anew, but loses nothing.
  const { version: _version, checksum: _checksum, report: _report, ...measured } = JSON.parse(read(file));
  expect(opened).toMatchObject(measured);
  for (const page of pages) expect(read(page)).toMatch(/\d\/\d|<testcase/);
});

test("shards merge into the whole run", async () => {
  expect(await printedJson(["report", "runs/shard-1.json", "runs/shard-2.json"])).toMatchObject(EVAL);
});

test("an eval's recording answers every call", async () => {
  const { results } = await printedJson(REPLAY_EVAL);
  expect(results.map(({ unscreened }) => unscreened)).toMatchObject([rate(0, 3), rate(0, 1)]);
});

test("a bakeoff's recording answers every call", async () => {
  expect(await printedJson(REPLAY_BAKEOFF)).toMatchObject({ verdict: "equivalent" });
});

test("a proof still describes its route", async () => {
  const { routes } = await printedJson(["validate"]);
  expect(routes[0].diagnostics.map(({ code }) => code)).toContain("grounding/legacy-proven");
});

test("a bundle is served under the same policy", async () => {
  const { call } = await serve({ args: ["bundle.json"], cwd: storedProject() });
  expect((await call("/v1/routes")).json.routes).toMatchObject([{ route: "brief", policy_hash: POLICY_HASH }]);
});

test("receipts are counted", async () => {
  expect((await printedJson(["stats"])).routes).toMatchObject([
    { route: "brief", runs: 2, quarantined: 1, policies: [{ policy_hash: POLICY_HASH }] },
  ]);
});

test("captures become bakeoff cases", async () => {
  const { code, stdout } = await runCli(["bakeoff", "brief", "--captures", "--dry-run"], { cwd: storedProject() });
  expect({ code, stdout }).toMatchObject({ code: 0, stdout: expect.stringContaining("2 cases") });
});

test("a conversation resumes with its earlier turns", async () => {
  const [cwd, mock] = [storedProject(), await mockProvider("You are welcome.")];
  const { code, stderr } = await runCli(["agent", "--resume", "--task", "Thank you."], { cwd, env: mock.env });
  expect(code, stderr).toBe(0);
  const turns = /Read faq\.txt.*Open 9 to 5.*Read bad\.txt.*\[Withheld.*Thank you/s;
  expect(mock.requests[0].text).toMatch(turns);
  expect(readFileSync(join(cwd, `.modelrig/conversations/${CONVERSATION}.json`), "utf8")).toMatch(turns);
});
