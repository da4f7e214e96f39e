import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT, runCli, tempFolder } from "../support/cli.js";

// When this fails after a change to the example or to assembly, run tools/record-example.js.
test("with no key, the example and a new project replay the same recording, and name its model", async () => {
  const cwd = tempFolder();
  cpSync(join(ROOT, "fixtures"), join(cwd, "fixtures"), { recursive: true });
  const example = await runCli(["bakeoff", "fixtures/routes/earnings.brief.yaml", "--format", "json"], { cwd });
  expect(example.stderr).not.toContain("error");
  const { report, value_accuracy, obeyed, cases } = JSON.parse(example.stdout);
  expect(report.headline).toContain("replayed from a recording of llama-cpp/SmolLM2-360M-Instruct");
  expect([example.code, report.next]).toEqual([0, expect.stringContaining("run it with the route's own")]);
  expect(value_accuracy.pairs).toBe(cases.length);
  expect(obeyed.pairs).toBeGreaterThan(0);

  await runCli(["init"], { cwd });
  const fresh = await runCli(["bakeoff", "earnings.brief", "--format", "json"], { cwd });
  expect(JSON.parse(fresh.stdout)).toMatchObject({ value_accuracy, obeyed });
});
