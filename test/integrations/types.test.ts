import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../support/cli.js";

test("the types of guarded tools and agents are true under strict", () => {
  const compiler = join(ROOT, "node_modules/typescript/bin/tsc");
  const { status, stdout } = spawnSync(process.execPath, [compiler, "-p", join(import.meta.dirname, "types")]);
  expect([String(stdout), status]).toEqual(["", 0]);
}, 180_000);
