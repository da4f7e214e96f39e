import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { repository, routeText, withKeys } from "../project/project.js";
import { BIN, runCli, tempFolder } from "../support/cli.js";

const HOSTILE = {
  ...withKeys({ '"##[warning]hi"': "1", '"##vso[task.complete]"': "1" }),
  "routes/##[error]name.yaml": routeText({ route: "other", version: '"##[group]x"' }),
  "../##[warning]notes.md": "",
};

test.each([
  ...["text", "json", "github", "sarif"].map((format) => [
    ["validate", "modelrig", "##[warning]notes.md", "--format", format],
  ]),
  [["validate", "##[warning]missing"]],
  [["export"]],
  [["run", "brief", "--dry-run"]],
])("%j prints no command for a CI runner", async (args) => {
  const { code, stdout, stderr } = await runCli(args, { cwd: repository(HOSTILE).root });
  expect(code).not.toBe(0);
  expect(stdout + stderr).toMatch(/warning\\*\](?:hi|missing)/);
  expect(stdout + stderr).not.toMatch(/##(?:vso)?\[/);
});

test("`run --input` gives the model a YAML file's numbers as they were typed", async () => {
  const { root } = repository({ "../input.yaml": "topic: { icd9: 250.00, code: 1E10, age: 54 }" });
  const { stdout } = await runCli(["run", "brief", "--input", "input.yaml", "--dry-run"], { cwd: root });
  expect(stdout).toContain('{"icd9":"250.00","code":"1E10","age":54}');
});

test.each([
  'new TypeError("Mira Holt")',
  'new Error("bad input\\n    at Mira Holt (a quoted stack)")',
  'Object.assign(new Error("first, Mira Holt\\n    at Mira Holt"), { message: "reworded" })',
  'new Error("outer", { cause: new Error("Mira Holt") })',
  '"Mira Holt"',
])("an internal error's message is never printed: %s", async (thrown) => {
  const preload = join(tempFolder(), "fail.cjs");
  // Printing the result is the one step that every command shares.
  writeFileSync(preload, `process.stdout.write = () => { throw ${thrown}; };`);
  const env = { NODE_OPTIONS: `--require ${preload}` };
  const { code, stderr } = await runCli(["validate"], { cwd: repository().root, env });
  expect(code).toBe(2);
  expect(stderr).toMatch(/^error\[internal\]/);
  expect(stderr).not.toContain("Mira");
});

test("a write that the disk takes only part of leaves the old file", () => {
  const { root } = repository({ "routes/brief.txt": `{{topic}} ${"word ".repeat(5_000)}`, "../bundle.json": "old" });
  const command = ["-c", 'ulimit -f 4; exec "$@"', "sh", process.execPath, BIN, "export", "--out", "bundle.json"];
  const { status, stderr } = spawnSync("sh", command, { cwd: root, encoding: "utf8" });
  expect([status, stderr]).toEqual([2, expect.stringContaining("file/unwritable")]);
  expect(readFileSync(join(root, "bundle.json"), "utf8")).toBe("old");
  expect(readdirSync(root).sort()).toEqual(["bundle.json", "modelrig"]);
});

test.each([[["report"]], [["serve"]], [["run", "brief", "--dry-run", "--input"]]])(
  "%j refuses millions of empty objects before it parses them",
  async (args) => {
    const { root } = repository({ "../big.json": `{"kind":"eval","topic":[${"{},".repeat(9_000_000)}{}]}` });
    const { code, stderr } = await runCli([...args, "big.json"], { cwd: root });
    expect([code, stderr]).toEqual([2, expect.stringContaining("file/too-large")]);
  },
);
