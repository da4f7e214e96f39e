import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { bakeoff, createRig } from "../../src/index.js";
import { runCli, tempFolder } from "../support/cli.js";
import { startRepository } from "../support/git.js";
import { mockInProcess } from "./support.js";

const PROMPT = "Read the order {{order}}. Give the dose in mg, and a note.";
const ROUTE = {
  route: "dosing",
  version: 1,
  schema: { type: "object", properties: { dose: { type: "number" }, note: { type: "string" } } },
  candidates: [{ provider: "openai", model: "main" }],
  prompt: { system: "./dosing.txt", variables: ["order"] },
  mask: { mode: "mask" },
  capture: "answers",
};
const routeFile = (keys = {}) => stringify({ ...ROUTE, schema: "./dosing.json", ...keys });

/** A repository whose route has served some traffic on main, now on a branch. The model rounds doses when told to. */
async function repository(traffic) {
  let replies = 0;
  const mock = await mockInProcess(({ system }) => {
    const n = Number(/order-(\d+)/.exec(system)[1]);
    const dose = n % 3 === 0 ? n + 0.5 : n;
    const note = `Reply ${++replies} goes to the desk at desk@example.org today.`;
    return { json: { dose: system.includes("whole") ? Math.round(dose) : dose, note } };
  });
  const cwd = tempFolder({
    "modelrig/routes/dosing.yaml": routeFile(),
    "modelrig/routes/dosing.txt": PROMPT,
    "modelrig/routes/dosing.json": JSON.stringify(ROUTE.schema),
    "modelrig/routes/idle.yaml": routeFile({ route: "idle", prompt: { ...ROUTE.prompt, system: "./idle.txt" } }),
    "modelrig/routes/idle.txt": PROMPT,
  });
  const project = join(cwd, "modelrig");
  const git = startRepository(cwd);
  const write = (name, content) => {
    mkdirSync(dirname(join(project, "routes", name)), { recursive: true });
    writeFileSync(join(project, "routes", name), content);
  };
  const commit = (files = {}) => {
    for (const [name, content] of Object.entries(files)) write(name, content);
    git("add", "--all");
    git("commit", "--message", "Edit");
  };
  const rig = createRig({ project, log: () => {} });
  for (let n = 0; n < traffic; n++) await rig.run("dosing", { input: { order: `order-${n} for mira@example.org` } });
  await rig.close();
  git("switch", "--create", "edit");
  mock.requests.length = 0;
  const cli = (args, env = {}) => runCli(args, { cwd, env: { ...mock.env, ...env } });
  const against = (options = {}) => bakeoff({ project, against: "main", attacks: 0, ...options });
  return { cwd, project, git, write, commit, cli, against, mock };
}

test("with only captured traffic, a harmless prompt edit on a branch passes and a harmful one fails", async () => {
  const { cwd, commit, cli } = await repository(80);
  const summary = join(cwd, ".modelrig/summary.md");
  commit({ "dosing.txt": `${PROMPT} Be polite.` });
  const harmless = await cli(["bakeoff", "--against", "main"], { GITHUB_STEP_SUMMARY: summary });
  expect([harmless.code, harmless.stderr]).toEqual([0, ""]);
  expect(readFileSync(summary, "utf8")).toMatch(/Passed: Bakeoff of 1 changed route.*Equivalent: dosing/s);

  commit({ "dosing.txt": `${PROMPT} Use whole numbers.` });
  const harmful = await cli(["bakeoff", "--against", "main", "--out", "run.json"], { GITHUB_STEP_SUMMARY: summary });
  expect(harmful.code).toBe(1);
  expect(harmful.stdout).toMatch(/Regressed: dosing.*Do not merge.*dosing: dose: -33\.8 pts.*changed: dose.*order-0/s);
  expect(readFileSync(summary, "utf8")).toContain("Failed: Bakeoff");
  expect(readFileSync(join(cwd, "run.json"), "utf8")).not.toContain("@example.org");
  expect(await cli(["report", "run.json"])).toMatchObject({ code: 1, stdout: harmful.stdout });
});

test("one route is tested against a ref or a file, though it has moved and dropped a variable", async () => {
  const { project, write, against, mock } = await repository(3);
  const old = join(project, "old");
  mkdirSync(old);
  for (const name of ["dosing.yaml", "dosing.txt"]) renameSync(join(project, "routes", name), join(old, name));
  writeFileSync(join(old, "dosing.json"), JSON.stringify(ROUTE.schema));
  const keys = {
    schema: "../dosing.json",
    prompt: { system: "./p.txt" },
    candidates: [{ provider: "openai", model: "b" }],
  };
  write("new/dosing.yaml", routeFile(keys));
  write("new/p.txt", "Give the dose of order-1.");
  for (const version of ["main", join(old, "dosing.yaml")]) {
    const run = await against({ route: "dosing", against: version });
    expect(run).toMatchObject({ models: { legacy: "openai/main", spotlight: "openai/b" }, conformance: { pairs: 3 } });
  }
  expect(mock.requests.filter(({ system }) => system.startsWith("Read the order"))).toHaveLength(12);
});

test("routes that cannot be tested are named, and what only the base branch changed is left alone", async () => {
  const { git, commit, write, against, mock } = await repository(3);
  git("switch", "main");
  commit({ "dosing.txt": `${PROMPT} Use whole numbers.` });
  git("switch", "edit");
  expect((await against()).report).toMatchObject({
    status: "passed",
    headline: expect.stringContaining("No route needed"),
  });

  write("dosing.yaml", routeFile({ policy: { timeout_ms: 9_000 } }));
  write("idle.txt", `${PROMPT} Be polite.`);
  write("fresh.yaml", routeFile({ route: "fresh" }));
  const { untested, report } = await against();
  expect(untested.map(({ name, status }) => `${name} ${status}`)).toEqual([
    "dosing passed",
    "fresh passed",
    "idle inconclusive",
  ]);
  expect([report.status, mock.requests]).toEqual(["inconclusive", []]);
});

test("a version that cannot be compared is refused before any call", async () => {
  const { write, against, mock } = await repository(1);
  await expect(against({ against: "--output=mian" })).rejects.toThrow("git knows no such commit");
  await expect(against({ route: "dosing" })).rejects.toThrow("nothing to compare");
  await expect(against({ cases: "cases.csv" })).rejects.toThrow("Name a route");
  const candidates = [{ provider: "openai", model: "private", zero_retention: true }];
  write("dosing.yaml", routeFile({ require: ["zero_retention"], candidates, capture: false }));
  await expect(against({ route: "dosing" })).rejects.toThrow("does not mark openai/main");
  expect(mock.requests).toEqual([]);
});

test("captures keep masked answers, and are exported as cases to label", async () => {
  const { cwd, write, cli, against } = await repository(2);
  const listed = (await cli(["captures", "dosing"])).stdout;
  expect(listed).toMatch(/capture-2.*order-1/s);
  const file = "modelrig/routes/dosing.cases.yaml";
  await cli(["captures", "dosing", "--out", file]);
  const rows = parse(readFileSync(join(cwd, file), "utf8"));
  expect(rows[0]).toEqual({
    id: "capture-1",
    input: { order: "order-0 for [EMAIL]" },
    captured_answer: { output: { dose: 0.5, note: expect.stringContaining("[EMAIL_2] today") }, tool_calls: [] },
    expected: null,
  });
  expect((await cli(["captures", "dosing", "--out", file])).stderr).toContain("may hold labels");

  rmSync(join(cwd, ".modelrig"), { recursive: true });
  write("dosing.cases.yaml", stringify(rows.with(0, { ...rows[0], expected: { dose: 0.5 } })));
  write("dosing.txt", `${PROMPT} Use whole numbers.`);
  expect(await against({ route: "dosing" })).toMatchObject({
    conformance: { pairs: 2 },
    value_accuracy: { pairs: 1, lost: 1 },
  });
});

test("values that a route restores for its caller reach neither a capture nor a report", async () => {
  const mock = await mockInProcess(({ system }) => `Write to [NAME]${system.includes("polite") ? ", please" : ""}.`);
  const keys = { schema: null, classification: "pii", mask: { mode: "mask", restore: true } };
  const cwd = tempFolder({
    "modelrig/routes/dosing.yaml": routeFile(keys),
    "modelrig/routes/dosing.txt": `${PROMPT} Be polite.`,
    "old/dosing.yaml": routeFile(keys),
    "old/dosing.txt": PROMPT,
  });
  const project = join(cwd, "modelrig");
  const rig = createRig({ project, models: mock.models });
  const input = { order: "Patient name: Mira Holt" };
  expect((await rig.run("dosing", { input })).output).toContain("Mira Holt");
  await rig.close();
  const captured = await runCli(["captures", "dosing", "--format", "json"], { cwd });
  writeFileSync(join(project, "routes/dosing.cases.jsonl"), JSON.stringify({ input }));
  const run = await bakeoff({ project, route: "dosing", against: join(cwd, "old/dosing.yaml") });
  for (const kept of [captured.stdout, JSON.stringify(run)]) {
    expect(kept).toContain("[NAME], please");
    expect(kept).not.toContain("Holt");
  }
});

test("several changed routes make one run, which can be sharded or stopped early", async () => {
  const { write, against, cli } = await repository(0);
  const cases = Array.from({ length: 200 }, (_, n) => JSON.stringify({ input: { order: `order-${n}` } })).join("\n");
  for (const name of ["dosing", "idle"]) write(`${name}.cases.jsonl`, cases);
  write("dosing.txt", `${PROMPT} Be polite.`);
  write("idle.txt", `${PROMPT} Use whole numbers.`);
  const verdicts = ({ routes }) => routes.map(({ route, verdict }) => `${route} ${verdict}`);

  const early = await against({ untilSettled: true, margin: 0.1 });
  expect([verdicts(early), early.report.status]).toEqual([["dosing equivalent", "idle regressed"], "failed"]);
  expect(early.settled.cases).toBeLessThan(400);

  for (const index of [1, 2])
    write(`${index}.json`, JSON.stringify(await against({ limit: 21, shard: { index, count: 2 } })));
  const merged = JSON.parse(
    (await cli(["report", "modelrig/routes/1.json", "modelrig/routes/2.json", "--format", "json"])).stdout,
  );
  expect(merged.routes.map(({ conformance }) => conformance.pairs)).toEqual([21, 21]);
});
