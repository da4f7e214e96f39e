import { execFile, execFileSync } from "node:child_process";
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { parse } from "yaml";
import { cacheFolder } from "../../tools/cache-folder.js";
import { ROOT, runCli, tempFolder } from "../support/cli.js";
import { startRepository } from "../support/git.js";
import { mockProvider } from "../support/mock-provider.js";

const WORKFLOW = readFileSync(join(ROOT, "docs/examples/modelrig.yml"), "utf8");
const tools = cacheFolder("actionlint");
const PATH = [join(tools, "bin"), process.env.PATH].join(delimiter);

beforeAll(() => {
  if (existsSync(join(tools, "bin/actionlint"))) return;
  execFileSync("micromamba", ["create", "-y", "-p", tools, "-c", "conda-forge", "actionlint", "shellcheck"]);
});

function run(program: string, args: string[], cwd: string, env = {}) {
  return new Promise((resolve) => {
    execFile(program, args, { cwd, env: { PATH, ...env } }, (error, stdout) =>
      resolve({ code: error?.code ?? 0, stdout }),
    );
  });
}

test("actionlint passes the example workflow, and would catch a mistake in it", async () => {
  const cwd = tempFolder({ "good.yml": WORKFLOW, "bad.yml": WORKFLOW.replace("matrix.shard", "matrix.part") });
  expect(await run("actionlint", ["good.yml"], cwd)).toEqual({ code: 0, stdout: "" });
  expect((await run("actionlint", ["bad.yml"], cwd)).code).toBe(1);
});

test("the workflow's commands work on a new project", async () => {
  const cwd = tempFolder();
  await runCli(["init"], { cwd });
  const { jobs } = parse(WORKFLOW);
  const installed = ["modelrig", "guard-eval"].map((name) => `${name}() { node "$ROOT/bin/${name}.js" "$@"; }`);
  async function step(job: string, env = {}) {
    const script = [...installed, jobs[job].steps.findLast((each) => each.run).run].join("\n");
    return (await run("bash", ["-ec", script], cwd, { ROOT, GITHUB_STEP_SUMMARY: "summary.md", ...env })).code;
  }

  expect(await step("validate")).toBe(0);
  const { shard } = jobs["guard-eval-shard"].strategy.matrix;
  for (const SHARD of shard) {
    expect(await step("guard-eval")).toBe(2);
    expect(await step("guard-eval-shard", { SHARD, SHARDS: shard.length })).toBe(0);
  }
  expect(await step("guard-eval")).toBe(0);
  const git = startRepository(cwd);
  appendFileSync(join(cwd, "modelrig/routes/prompts/earnings.brief.txt"), "Be exact.\n");
  git("commit", "--all", "--message", "Edit the prompt");
  expect(await step("bakeoff")).toBe(2);
  const mock = await mockProvider({ json: { quarter: "Q1", revenue_millions: 1 } });
  expect(await step("bakeoff", mock.env)).toBe(3);

  const summary = readFileSync(join(cwd, "summary.md"), "utf8");
  expect(summary).toMatch(/Guard evaluation[\s\S]*Bakeoff of/);
  expect(summary).not.toContain("shard");
  expect(["modelrig.sarif", "guard-eval.html", "bakeoff.html"].filter((name) => !existsSync(join(cwd, name)))).toEqual(
    [],
  );
});
