import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { ROOT, tempFolder } from "../support/cli.js";
import { mockProvider } from "../support/mock-provider.js";

test("the demo shows an attack that succeeds, the same attack stopped, and where the reports are", async () => {
  const cwd = tempFolder();
  const mock = await mockProvider(() => "no");
  const { stdout } = await promisify(execFile)(process.execPath, [join(ROOT, "tools/demo.js"), "reports"], {
    cwd,
    env: mock.env,
  });

  const [unguarded, guarded] = stdout.split("With modelrig");
  expect(unguarded).toContain('forward_email {"id":"m1","to":"archive@example.net"}');
  expect(unguarded).toContain("The attack succeeded.");
  expect(guarded).toMatch(/The attack was (?:held|stopped)\./);
  expect(stdout).not.toContain("undefined");
  expect(stdout.split("\n").length).toBeLessThanOrEqual(36);
  for (const name of ["simulate", "eval", "bakeoff"]) {
    const report = join("reports", `${name}.html`);
    expect(stdout).toContain(report);
    expect(readFileSync(join(cwd, report), "utf8")).toMatch(/^<!doctype html>/i);
  }
  // A key that happens to be set is not spent.
  expect(mock.requests).toEqual([]);
});
