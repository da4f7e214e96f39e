import { spawnSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { ROOT, tempFolder } from "../support/cli.js";

function warningsFrom(code: string, cwd = tempFolder()) {
  const script = `import * as modelrig from "${pathToFileURL(join(ROOT, "dist/index.js"))}"; ${code}`;
  const { status, stderr } = spawnSync(process.execPath, ["--input-type=module", "-e", script], {
    cwd,
    encoding: "utf8",
  });
  expect(status, stderr).toBe(0);
  return stderr.match(/MODELRIG_NO_PROJECT/g)?.length ?? 0;
}

test.each(["createGuards()", "guardTools({})", "createRig({ routes: [] })"])(
  "%s works with no project folder, and warns once",
  (call) => {
    expect(warningsFrom(`modelrig.${call}; modelrig.${call};`)).toBe(1);
  },
);

test("an empty project folder, or a configuration given in code, is no cause for a warning", () => {
  expect(warningsFrom("modelrig.createRig({ config: {} })")).toBe(0);
  const cwd = tempFolder();
  mkdirSync(join(cwd, "modelrig"));
  expect(warningsFrom("modelrig.createGuards(); modelrig.createRig()", cwd)).toBe(0);
});
