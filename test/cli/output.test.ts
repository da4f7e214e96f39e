import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { repository, routeText, withKeys } from "../project/project.js";
import { runCli, tempFolder } from "../support/cli.js";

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
