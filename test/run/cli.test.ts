import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { runCli, startCli, tempFolder } from "../support/cli.js";
import { MOCK_KEY, mockProvider } from "../support/mock-provider.js";
import { INJECTION, routeFiles } from "../support/route-project.js";
import { mockBrave } from "./loopback.js";

const RUN = ["run", "demo", "--input", "in.json"];
const project = (keys, files) =>
  tempFolder({ ...routeFiles({ policy: { retries: {} }, ...keys }), "in.json": '\uFEFF{"doc": "page"}\r\n', ...files });

test("prints the result as JSON, and stats rolls the runs up", async () => {
  const { env } = await mockProvider([
    "See https://example.org/a",
    { text: "Refunded.", toolCalls: [{ name: "mail" }] },
  ]);
  const cwd = project(
    { screen: { mode: "enforce" } },
    { "s.csv": `URL;Title;Content\nhttps://example.org/a;A;${INJECTION}` },
  );
  expect((await runCli(["stats"], { cwd })).stdout).toContain("No matching runs");
  expect(existsSync(join(cwd, ".modelrig"))).toBe(false);

  const run = await runCli([...RUN, "--search", "s.csv", "--format", "json", "--out", "r.json"], { cwd, env });
  expect([run.code, run.stderr, readFileSync(join(cwd, "r.json"), "utf8")]).toEqual([0, "", run.stdout]);
  expect(JSON.parse(run.stdout)).toMatchObject({
    output: "See https://example.org/a",
    tool_calls: [],
    citations: [{ url: "https://example.org/a", title: "A" }],
    meta: { screen: { action: "quarantine" }, grounding: { citations_dropped: 0 }, model: "openai/mock" },
  });
  const refund = await runCli([...RUN, "--search", "s.csv"], { cwd, env });
  expect(refund).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining("route/quarantined") });
  const elsewhere = ["--state-dir", join(cwd, ".modelrig")];
  const [stats] = JSON.parse((await runCli(["stats", "--days", "2", "--format", "json", ...elsewhere])).stdout).routes;
  expect(stats).toMatchObject({ route: "demo", runs: 2, failed: 0, quarantined: 2, screened: { count: 2, of: 2 } });
  expect((await runCli(["stats", "modelrig/routes/demo.yaml"], { cwd })).stdout).toMatch(/injection:override +search/);
  expect(await runCli(["stats", "dmo"], { cwd })).toMatchObject({ code: 2, stderr: expect.stringContaining("`demo`") });
});

test("a route's file brings its own project's providers and store, unless a project is named", async () => {
  const [here, there] = [await mockProvider("here"), await mockProvider("there")];
  const rig = ({ url }) => ({ "modelrig/rig.yaml": `providers: { openai: { base_url: "${url}/v1" } }` });
  const file = join(project({}, rig(there)), "modelrig/routes/demo.yaml");
  const options = { cwd: project({}, rig(here)), env: { OPENAI_API_KEY: MOCK_KEY } };
  const runs = async (...args) =>
    JSON.parse((await runCli(["stats", ...args, "--format", "json"], options)).stdout).routes;
  expect((await runCli(["run", file, "--input", "in.json"], options)).stdout).toBe("there\n");
  expect([await runs(file), await runs()]).toMatchObject([[{ runs: 1 }], []]);
  expect((await runCli(["run", file, "--input", "in.json", "--project", "modelrig"], options)).stdout).toBe("here\n");
});

test("the summary names the screen's mode and the mask's apart", async () => {
  const { env } = await mockProvider("ok");
  const cwd = project({ screen: { mode: "enforce" }, mask: { mode: "mask" } });
  expect((await runCli(RUN, { cwd, env })).stderr).toContain("enforce · mask: mask · risk none, action none");
});

test("text output is the answer alone, made safe for a terminal", async () => {
  const { env, requests } = await mockProvider("Hello\u001b[2J");
  const args = ["run", "demo", "--input", "-", "--candidate", "anthropic/claude-haiku-5-5"];
  const { stdout, stderr } = await runCli(args, { cwd: project(), env, input: '{"doc":"piped"}' });
  expect(stdout).toBe("Hello\\u{1b}[2J\n");
  expect(stderr).toContain("anthropic/claude-haiku-5-5: 1 call");
  expect(requests[0].text).toContain("piped");
});

test.each([
  [1, "route/blocked", { mask: { mode: "block" } }, "ok"],
  [1, "route/schema-invalid", { schema: { type: "object" } }, "ok"],
  [2, "model/auth", {}, { status: 401 }],
  [3, "model/rate-limit", {}, { status: 429 }],
])("exits %i on %s, with the run's meta", async (exit, code, keys, step) => {
  const { env } = await mockProvider(step);
  const cwd = project(keys, { "in.json": '{"doc":"SSN 536-22-8145"}' });
  const run = await runCli([...RUN, "--format", "json"], { cwd, env });
  expect(run.code).toBe(exit);
  expect(JSON.parse(run.stdout)).toMatchObject({ output: null, error: { code }, meta: { usage: {} } });
});

test("Ctrl-C exits 130", async () => {
  const { env, requests } = await mockProvider({ hang: true });
  const { child, done } = startCli(RUN, { cwd: project(), env });
  await vi.waitFor(() => expect(requests).toHaveLength(1), 50_000);
  child.kill("SIGINT");
  expect((await done).code).toBe(130);
});

test("a dry run shows the masked request by tier, and calls and stores nothing", async () => {
  const [provider, brave] = [await mockProvider(), await mockBrave([])];
  const keys = { system: "On {{topic}}: {{doc}}", variables: ["topic", "!doc"], grounding: { query: "q {{doc}}" } };
  const cwd = project(
    { ...keys, mask: { mode: "mask" } },
    {
      "in.yaml": "topic: tides\ndoc: mira@example.org",
      "modelrig/rig.yaml": `search: { provider: brave, base_url: "${brave.url}" }`,
    },
  );
  const env = { FORCE_COLOR: "1", OPENAI_BASE_URL: provider.url, BRAVE_API_KEY: "key" };
  const { code, stdout } = await runCli(["run", "demo", "--input", "in.yaml", "--dry-run"], { cwd, env });
  expect([code, provider.requests, brave.requests, existsSync(join(cwd, ".modelrig"))]).toEqual([0, [], [], false]);
  for (const painted of ["\u001b[32mOn ", "\u001b[33mtides", '\u001b[31m{"blocks"', "q [EMAIL]"]) {
    expect(stdout).toContain(painted);
  }
  expect(stdout).not.toContain("mira");
});

test.each([
  ["in.json", '{\n"doc": "Mira Holt" oops}', "in.json:2"],
  ["in.json", '{"doc": *Mira}', "in.json:1"],
  ["in.yaml", "doc: x\nnote: !Mira Holt", "in.yaml:2"],
  ["in.json", '["Mira Holt"]', "not an object"],
])("a bad %s gets a clear error that quotes none of it (%#)", async (name, content, words) => {
  const { code, stderr } = await runCli(["run", "demo", "--input", name, "--dry-run"], {
    cwd: project({}, { [name]: content }),
  });
  expect(code).toBe(2);
  expect(stderr).toContain(words);
  expect(stderr).not.toContain("Mira");
});

test("a large id keeps its digits from the input file, through the schema, to the printed answer", async () => {
  const id = "1790443211870023681";
  const { env, requests } = await mockProvider(`{"id":${id}}`);
  const schema = { type: "object", properties: { id: { type: "integer", minimum: 1 } }, required: ["id"] };
  const cwd = project({ schema }, { "in.json": `{"doc": {"id": ${id}}}` });
  const { stdout, stderr } = await runCli([...RUN, "--format", "json"], { cwd, env });
  expect(stderr).toBe("");
  expect(requests[0].raw).toContain(id);
  expect(stdout).toContain(`"id": ${id}\n`);
});

test("an empty file of known identifiers stops the call", async () => {
  const cwd = tempFolder({
    ...routeFiles({ mask: { mode: "mask" } }),
    "in.json": '{"doc":"Text."}',
    "known.txt": " \n",
  });
  const { code, stderr } = await runCli(["run", "demo", "--dry-run", "--input", "in.json", "--known", "known.txt"], {
    cwd,
  });
  expect([code, stderr]).toEqual([2, expect.stringContaining("holds no identifiers")]);
});
