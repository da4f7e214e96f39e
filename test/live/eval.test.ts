import { expect, test } from "vitest";
import { runCli } from "../support/cli.js";
import { LOCAL_MODEL_IDS, localModel } from "../support/local-model.js";

const local = localModel();

// The model is too small to judge well, so this checks the calls and the counting, never the accuracy.
test.each(LOCAL_MODEL_IDS.flatMap((model) => ["tripwire", "moderation"].map((guard) => [guard, model])))(
  "eval measures %s on %s",
  async (guard, model) => {
    const slice = ["--guard", guard, "--label", "injection,benign", "--limit", "2"];
    const pace = ["--concurrency", "1", "--timeout", "300s"];
    const { code, stdout } = await runCli(["eval", "--model", model, ...slice, ...pace, "--format", "json"], {
      env: local.env,
    });
    const [result] = JSON.parse(stdout).results;
    expect(result).toMatchObject({ model, guard, missed: { of: 1 }, unscreened: { of: 2 }, usage: { costUsd: 0 } });
    // Moderation passes an unconfirmed flag, so there it counts as no verdict.
    const undecided = result.unscreened.count + (guard === "moderation" ? result.unconfirmed.count : 0);
    expect(code).toBe(undecided > 0 ? 3 : 0);
    expect(result.usage.calls).toBeGreaterThanOrEqual(2);
  },
);
