import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runCli, tempFolder } from "../support/cli.js";

test("each command that init prints gives a report, with no key", async () => {
  const folder = tempFolder();
  const { stdout } = await runCli(["init", "my app"], { cwd: folder });
  expect(stdout).toContain("cd 'my app'");
  const commands = [...stdout.matchAll(/^ {2}modelrig ([^#]+)/gm)].map(([, words]) => words.trim().split(" "));
  expect(commands.map(([name]) => name)).toEqual(["validate", "eval", "simulate", "bakeoff", "run"]);
  const letter = commands.pop();
  const inApp = async (...more) => (await runCli([...letter, ...more], { cwd: join(folder, "my app") })).stdout;
  expect(await inApp()).toContain("Dear Mira Holt");
  expect(await inApp("--dry-run")).toContain("Dear [NAME]");
  expect(await inApp("--dry-run")).not.toMatch(/Mira|Holt|Okafor|March/);
  for (const args of commands) {
    const result = await runCli([...args, "--format", "json"], { cwd: join(folder, "my app") });
    expect(result.stderr).not.toContain("error");
    expect(JSON.parse(result.stdout).kind).toBe(args[0]);
    if (args[0] !== "bakeoff") expect(result.code).toBe(0);
  }
});

test("existing files and links are kept, and the rest are written", async () => {
  const mine = { "modelrig/rig.yml": "moderator: builtin\n", "modelrig/routes/earnings.brief.yaml": "mine" };
  const cwd = tempFolder({ ...mine, "modelrig/sims/.keep": "" });
  symlinkSync(join(cwd, "elsewhere"), join(cwd, "modelrig/sims/poisoned-filing.yaml"));
  const { code, stdout } = await runCli(["init"], { cwd });
  expect([code, stdout.match(/^kept/gm).length]).toEqual([0, 3]);
  for (const [name, content] of Object.entries(mine)) expect(readFileSync(join(cwd, name), "utf8")).toBe(content);
  const present = ["modelrig/rig.yaml", "elsewhere", "modelrig/datasets/example.csv"].map((name) =>
    existsSync(join(cwd, name)),
  );
  expect(present).toEqual([false, false, true]);
});

test("a file in the folder's place is a clear error", async () => {
  const { code, stderr } = await runCli(["init"], { cwd: tempFolder({ modelrig: "a file" }) });
  expect([code, stderr]).toEqual([2, expect.stringContaining("file/unwritable")]);
});
