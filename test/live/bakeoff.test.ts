import { expect, test } from "vitest";
import { runCli, tempFolder } from "../support/cli.js";
import { localModel } from "../support/local-model.js";

const local = localModel();
// The server's Messages endpoint drops the output schema, so only this adapter can give answers that conform.
const model = "openai/local";

test("a new project's bakeoff calls a real model in both arms, and replays to the same result", async () => {
  const cwd = tempFolder();
  await runCli(["init"], { cwd });
  const args = [
    "bakeoff",
    "earnings.brief",
    "--limit",
    "2",
    "--attacks",
    "1",
    "--concurrency",
    "1",
    "--format",
    "json",
  ];
  const live = await runCli([...args, "--candidate", model, "--record", "replies.jsonl"], { cwd, env: local.env });
  expect(live.code).toBe(3);
  const { conformance, value_accuracy, obeyed, arms } = JSON.parse(live.stdout);
  expect(conformance.pairs).toBe(2);
  expect(conformance.legacy.count + conformance.spotlight.count).toBeGreaterThan(0);
  expect(arms.spotlight.usage.inputTokens).toBeGreaterThan(arms.legacy.usage.inputTokens);

  const replayed = JSON.parse((await runCli([...args, "--replay", "replies.jsonl"], { cwd })).stdout);
  expect(replayed).toMatchObject({ conformance, value_accuracy, obeyed, run: { replayed_models: [model] } });
});
