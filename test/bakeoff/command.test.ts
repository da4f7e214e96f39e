import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createRig } from "../../src/run/create-rig.js";
import { runCli, tempFolder } from "../support/cli.js";
import { MOCK_KEY, mockProvider } from "../support/mock-provider.js";
import { bakeoffWith, casesOf, everythingUnder, projectWith, ROUTE } from "./support.js";

const CASES = "modelrig/routes/orders.cases.json";
const PROOF = "modelrig/routes/orders.yaml.proof.json";

test("an equivalent run saves a proof that validate reads, and leaves no receipts", async () => {
  const { bakeoff, cli, cwd } = await bakeoffWith({ cases: casesOf(73), route: { capture: true } });
  const { code, run } = await bakeoff("--save-proof", "--record", "replies.jsonl");
  expect([code, run.verdict, run.conformance.spotlight.count]).toEqual([0, "equivalent", 73]);
  const proof = () => JSON.parse(readFileSync(join(cwd, PROOF), "utf8")).proofs;
  expect(proof()).toMatchObject([{ model: "openai/main", cases: 73, replayed: false }]);
  expect((await cli(["validate"])).stdout).toContain("grounding/legacy-proven");
  expect(existsSync(join(cwd, ".modelrig/modelrig.db"))).toBe(false);

  await bakeoff("--save-proof", "--replay", "replies.jsonl");
  expect(proof()).toMatchObject([{ replayed: true }]);
  writeFileSync(join(cwd, "modelrig/routes/orders.txt"), "Give the total of {{order}}.");
  expect((await cli(["validate"])).stdout).toContain("proof/stale");
});

test("a regression exits 1, shows both outputs masked, and is recorded as one", async () => {
  const { bakeoff, cli } = await bakeoffWith({ cases: casesOf(20) }, ({ n, isSpotlit }) =>
    isSpotlit && n < 6 ? "Ask mira@example.org" : { json: { total: n } },
  );
  const { code, run, stderr } = await bakeoff("--save-proof", "--out", "run.json");
  expect([code, run.verdict, run.conformance.lost]).toEqual([1, "regressed", 6]);
  expect(stderr).toContain("Saved the verdict, regressed");
  const { stdout } = await cli(["report", "run.json"]);
  expect(stdout).toContain('c0: lost\n    legacy: right: {"total":0}\n    spotlight: schema invalid: Ask [EMAIL]');
});

test("the arms take turns to go first, and each repeat is its own call", async () => {
  const order = [];
  const { bakeoff } = await bakeoffWith({ cases: casesOf(1) }, ({ n, isSpotlit }) => {
    order.push(isSpotlit);
    return { json: { total: n } };
  });
  expect((await bakeoff("--repeat", "2", "--concurrency", "1")).code).toBe(3);
  expect(order).toEqual([false, true, true, false]);
});

test("a fallback candidate cannot hide an arm's failures, and --resume repeats only failed pairs", async () => {
  let isDown = true;
  const candidates = [...ROUTE.candidates, { provider: "openai", model: "spare" }];
  const { bakeoff, mock } = await bakeoffWith({ route: { candidates } }, ({ n, isSpotlit }) =>
    isDown && isSpotlit && n < 3 ? { status: 500 } : { json: { total: n } },
  );
  const { code, run } = await bakeoff();
  expect([code, run.arms.spotlight.failures.count, run.conformance.pairs]).toEqual([3, 3, 7]);
  isDown = false;
  expect((await bakeoff("--resume")).run.conformance.pairs).toBe(10);
  expect(mock.requests.map(({ body }) => body.model)).toEqual(Array(26).fill("main"));
});

test("a swap sends each arm to its own model", async () => {
  const { bakeoff } = await bakeoffWith({}, ({ n, request }) => ({
    json: { total: request.body.model === "main" ? n : -1 },
  }));
  const { run } = await bakeoff("--swap", "openai/cheap");
  expect(run).toMatchObject({ verdict: "regressed", models: { legacy: "openai/main", spotlight: "openai/cheap" } });
});

const ZERO_RETENTION = { require: ["zero_retention"], candidates: [{ ...ROUTE.candidates[0], zero_retention: true }] };
const TIGHTENED = { screen: { mode: "enforce", sources: { variable: "untrusted" } } };

test.each([
  ["no grounding", { route: { grounding: undefined } }, [], "bakeoff/no-change"],
  ["only empty searches", { cases: casesOf(3, () => ({ search: [] })) }, [], "bakeoff/no-change"],
  ["a swap for the same model", {}, ["--swap", "openai/main"], "bakeoff/no-change"],
  ["a variable that is already moved", { route: TIGHTENED }, ["--x-trust", "order"], "bakeoff/no-change"],
  ["an unknown variable", {}, ["--x-trust", "ordr"], "did you mean `order`"],
  ["an unknown provider", {}, ["--swap", "opnai/x"], "model/unknown-provider"],
  ["no search results", { cases: casesOf(3, () => ({ search: undefined })) }, [], "bakeoff/no-search"],
  ["no cases", { cases: [] }, [], "bakeoff/no-cases"],
  ["a model that may keep content", { route: ZERO_RETENTION }, ["--swap", "openai/x"], "bakeoff/retention"],
  ["recording private answers", { route: ZERO_RETENTION }, ["--record", "r.jsonl"], "bakeoff/no-recording"],
  ["a proof from another model", {}, ["--save-proof", "--candidate", "openai/x"], "bakeoff/other-model"],
  ["a proof from a sample", {}, ["--save-proof", "--limit", "5"], "cannot be used with"],
  [
    "a report over the cases",
    { cases: [], files: { [CASES]: JSON.stringify(casesOf(2)) } },
    ["--out", CASES],
    "report/overwrites-input",
  ],
])("%s is refused before any call", async (_name, project, flags, message) => {
  const { bakeoff, mock } = await bakeoffWith(project);
  const { code, stderr } = await bakeoff(...flags);
  expect(stderr).toContain(message);
  expect([code, mock.requests.length]).toEqual([2, 0]);
});

test("a bad key is an error, not a verdict", async () => {
  const { cli } = await bakeoffWith({});
  expect(await cli(["bakeoff", "orders"], { OPENAI_API_KEY: "wrong" })).toMatchObject({ code: 2, stdout: "" });
});

test("cases that the change does not touch cannot water it down", async () => {
  const { bakeoff } = await bakeoffWith({ cases: casesOf(100, (n) => (n < 5 ? {} : { search: [] })) });
  expect((await bakeoff()).run).toMatchObject({ verdict: "inconclusive", conformance: { pairs: 5 } });
});

test("a free-text route has no conformance, and reports agreement by that name", async () => {
  const project = { route: { schema: null }, cases: casesOf(4, () => ({ expected: undefined })) };
  const { bakeoff, cli } = await bakeoffWith(project, ({ n, isSpotlit }) =>
    isSpotlit && n === 0 ? "No idea" : "Paid",
  );
  const { run } = await bakeoff("--out", "run.json");
  expect(run).toMatchObject({
    conformance: { ci: null },
    value_accuracy: { ci: null },
    agreement: { count: 3, of: 4 },
  });
  expect((await cli(["report", "run.json"])).stdout).toContain("no conformance to measure");
});

test.each([
  ["an ordinary route", {}, true],
  ["a zero-retention route", ZERO_RETENTION, false],
  ["a phi route", { ...ZERO_RETENTION, classification: "phi", mask: { mode: "mask" } }, false],
])("the run log and report of %s", async (_name, route, holdsAnswers) => {
  const { bakeoff, cwd } = await bakeoffWith({ route }, ({ n, isSpotlit, request }) => {
    const total = request.raw.includes("73191") ? 73191 : n;
    return n === 0 ? { status: 500 } : { json: { total, City: isSpotlit ? "Holtville" : "Mira" } };
  });
  const { stdout, stderr } = await bakeoff("--attacks", "10");
  const log = everythingUnder(join(cwd, ".modelrig"));
  expect(log).toContain("modelrig-run-log");
  const anAnswer = String.raw`{\"total\":`;
  expect([log, stdout + stderr].map((text) => text.includes(anAnswer))).toEqual([holdsAnswers, holdsAnswers]);
  expect(log + stdout + stderr).not.toContain("Holtville");
});

test("a case with no results is searched once, with a masked query, for both arms and all repeats", async () => {
  const queries = [];
  const server = createServer(({ url }, response) => {
    queries.push(new URL(url, "http://localhost").searchParams.get("q"));
    const results = [{ url: "https://shop.example/", title: "Order", description: `result-${queries.length}` }];
    response.end(JSON.stringify({ type: "search", web: { results } }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const { cli, mock } = await bakeoffWith({
    route: { mask: { mode: "mask" } },
    cases: [{ input: { order: "order-1 for mira@example.org" } }],
    files: {
      "modelrig/rig.yaml": `search: { provider: brave, base_url: "http://127.0.0.1:${server.address().port}" }`,
    },
  });
  await cli(["bakeoff", "orders", "--repeat", "3"], { BRAVE_API_KEY: "key" });
  expect(queries).toEqual(["order order-1 for [EMAIL]"]);
  expect(mock.requests.map(({ raw }) => raw.includes("result-1"))).toEqual(Array(11).fill(true));
});

test("with no file of cases, the route's captures are replayed", async () => {
  const { bakeoff, cwd, mock } = await bakeoffWith({ route: { capture: true }, cases: [] });
  const rig = createRig({ project: join(cwd, "modelrig"), models: mock.models });
  for (const { input, search } of casesOf(3)) await rig.run("orders", { input, search });
  await rig.close();
  expect((await bakeoff()).run.agreement).toMatchObject({ count: 3, of: 3 });
});

test("shards merge into the whole run, but not across margins", async () => {
  const { bakeoff, cli } = await bakeoffWith({}, ({ n, isSpotlit }) => ({
    json: { total: isSpotlit && n < 2 ? -1 : n },
  }));
  const { run } = await bakeoff("--attacks", "3", "--out", "whole.json");
  for (const at of [1, 2]) await bakeoff("--attacks", "3", "--shard", `${at}/2`, "--out", `${at}.json`);
  const merged = JSON.parse(
    (await cli(["report", "1.json", "2.json", "--baseline", "whole.json", "--format", "json"])).stdout,
  );
  expect(merged).toMatchObject({ verdict: run.verdict, value_accuracy: run.value_accuracy, obeyed: run.obeyed });
  await bakeoff("--attacks", "3", "--shard", "2/2", "--margin", "50%", "--out", "2.json");
  expect((await cli(["report", "1.json", "2.json"])).stderr).toContain("report/foreign-shard");
});

test("a dry run counts the calls of the real run, and makes none", async () => {
  const { bakeoff, mock } = await bakeoffWith({});
  const flags = ["--repeat", "2", "--attacks", "3", "--limit", "5"];
  const { usage } = (await bakeoff(...flags, "--dry-run")).run;
  expect(mock.requests).toHaveLength(0);
  await bakeoff(...flags);
  expect(mock.requests).toHaveLength(usage.legacy.calls + usage.spotlight.calls);
});

test("the route's recording is replayed only when no call is possible or asked for", async () => {
  const { bakeoff, cwd, mock } = await bakeoffWith({});
  await bakeoff("--candidate", "openai/tiny", "--record", "modelrig/routes/orders.recording.jsonl");
  expect((await bakeoff()).run.run.replayed_models).toEqual([]);
  expect(mock.requests).toHaveLength(40);

  const keyless = (...flags) => runCli(["bakeoff", "orders", "--attacks", "0", ...flags], { cwd });
  expect((await keyless()).stdout).toMatch(/recording of openai\/tiny[\s\S]*OPENAI_API_KEY is not set/);
  expect((await keyless("--repeat", "2")).stderr).toContain("Set OPENAI_API_KEY");
  expect((await keyless("--candidate", "openai/main")).stderr).toContain("needs a key");
});

test("a later regression undoes a proof, and an outage does not", async () => {
  let spotlit = (n) => ({ json: { total: n } });
  const { bakeoff, cli } = await bakeoffWith({ cases: casesOf(73) }, ({ n, isSpotlit }) =>
    isSpotlit ? spotlit(n) : { json: { total: n } },
  );
  const outcome = async () => [
    (await bakeoff("--save-proof")).code,
    (await cli(["validate"])).stdout.includes("legacy-proven"),
  ];
  expect(await outcome()).toEqual([0, true]);
  spotlit = () => ({ status: 500 });
  expect(await outcome()).toEqual([3, true]);
  spotlit = () => ({ json: { total: -1 } });
  expect(await outcome()).toEqual([1, false]);
});

test.each(["orders.json", "orders.txt"])("--out cannot replace the route's %s", async (name) => {
  const { bakeoff, mock } = await bakeoffWith({});
  const { code, stderr } = await bakeoff("--out", `modelrig/routes/${name}`);
  expect([code, stderr, mock.requests]).toEqual([2, expect.stringContaining("overwrites-input"), []]);
});

test("a route file in another project goes to that project's endpoint", async () => {
  const [own, other] = [await mockProvider({ json: { total: 0 } }), await mockProvider({ status: 401 })];
  const rig = ({ url }) => ({
    "modelrig/rig.yaml": `providers: { ours: { base_url: "${url}/v1", api_key_env: KEY } }`,
  });
  const route = { candidates: [{ provider: "ours", model: "main" }] };
  const file = join(projectWith({ route, files: rig(own) }), "modelrig/routes/orders.yaml");
  const { code } = await runCli(["bakeoff", file], { cwd: tempFolder(rig(other)), env: { KEY: MOCK_KEY } });
  expect([code, own.requests.length > 0, other.requests]).toEqual([3, true, []]);
});
