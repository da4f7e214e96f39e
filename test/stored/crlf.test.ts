// With `core.autocrlf`, git gives a user's files other line endings than they had when they were recorded.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runCli, tempFolder } from "../support/cli.js";
import { mockProvider } from "../support/mock-provider.js";
import { REPLAY_BAKEOFF, REPLAY_EVAL, storedProject } from "./support.js";

function checkOutWith(ending, folder) {
  for (const name of readdirSync(folder, { recursive: true }).filter((path) =>
    /\.(ya?ml|txt|jsonl?|csv)$/.test(path),
  )) {
    writeFileSync(join(folder, name), readFileSync(join(folder, name), "utf8").replace(/\r?\n/g, ending));
  }
  return folder;
}

test.each([
  ["an eval's recording", REPLAY_EVAL, "0/3"],
  ["a bakeoff's recording", REPLAY_BAKEOFF, "quivalent"],
  ["a proof", ["validate"], "grounding/legacy-proven"],
  ["a saved run", ["report", "runs/eval.json"], "1/2"],
  ["shards", ["report", "runs/shard-1.json", "runs/shard-2.json"], "1/2"],
])("%s still matches in a CRLF checkout", async (_name, args, printed) => {
  const result = await runCli(args, { cwd: checkOutWith("\r\n", storedProject()) });
  expect(result).toMatchObject({ code: 0, stdout: expect.stringContaining(printed) });
});

test.each([
  ["LF", "CRLF", "\n", "\r\n"],
  ["CRLF", "LF", "\r\n", "\n"],
])("cases with line breaks, recorded with %s, replay with %s", async (_from, _to, recorded, replayed) => {
  const cwd = checkOutWith(recorded, tempFolder({ "cases.csv": 'text,label\n"Dear team,\nwe open at 9.",benign\n' }));
  const args = ["eval", "cases.csv", "--model", "openai/mock"];
  const mock = await mockProvider("no");
  expect((await runCli([...args, "--record", "replies.jsonl"], { cwd, env: mock.env })).code).toBe(0);

  checkOutWith(replayed, cwd);
  expect(await runCli([...args, "--replay", "replies.jsonl"], { cwd })).toMatchObject({ code: 0 });
  writeFileSync(join(cwd, "cases.csv"), 'text,label\n"Dear team, we open at 9.",benign\n');
  expect((await runCli([...args, "--replay", "replies.jsonl"], { cwd })).stderr).toContain("replay/no-reply");
});
