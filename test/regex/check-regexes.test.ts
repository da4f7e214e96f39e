import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";

function checkSource(lines) {
  const folder = mkdtempSync(join(tmpdir(), "modelrig-regex-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "package.json"), '{"type":"module"}');
  writeFileSync(join(folder, "sample.ts"), lines.join("\n"));
  return spawnSync(process.execPath, ["tools/check-regexes.js", folder], { encoding: "utf8" });
}

test("slow expressions fail the check with their lines, whether written out or built", () => {
  const { status, stderr } = checkSource([
    "export const fine: RegExp = /^a+$/;",
    "export const quadratic = /\\s+$/;",
    'const inner = "a+";',
    'export const built = new RegExp("^(" + inner + ")+$");',
  ]);
  expect(stderr).not.toContain("sample.ts:1:");
  expect(stderr).toMatch(/sample\.ts:2: .* polynomial/);
  expect(stderr).toMatch(/sample\.ts:4: .* exponential/);
  expect(status).toBe(1);
});

test("linear expressions pass, and one that the check cannot reach is named", () => {
  const { status, stdout } = checkSource([
    "export const fine = /^a+$/;",
    "export const later = (source: string) => new RegExp(source);",
    "// check-regexes: never run.",
    "export const syntaxOnly = (source: string) => new RegExp(source);",
  ]);
  expect(stdout).not.toContain("sample.ts:4");
  expect(stdout).toContain("sample.ts:2: not checked");
  expect(status).toBe(0);
});
