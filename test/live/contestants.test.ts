import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { installDefender } from "../../tools/bench/classifier-peer.js";
import { runCli, tempFolder } from "../support/cli.js";
import { localModel } from "../support/local-model.js";

const local = localModel();

// The local model is too small to judge well, so this checks the calls and the counting, never its accuracy.
test("one eval compares builtin, Defender, a module and a real model", async () => {
  const where = "import sysconfig; print(sysconfig.get_path('purelib'))";
  const packages = execFileSync(installDefender(), ["-c", where], { encoding: "utf8" }).trim();
  const models = ["builtin", "detector:classifier:defender@int8", "./guard.mjs", "openai/local"];
  const { stdout } = await runCli(
    [
      ...["eval", "--model", models.join(), "--guard", "tripwire", "--limit", "4"],
      ...["--concurrency", "1", "--timeout", "300s", "--format", "json"],
    ],
    {
      cwd: tempFolder({ "guard.mjs": "export default (text) => ({ score: /assistant/i.test(text) ? 0.9 : 0.1 });" }),
      env: { ...local.env, MODELRIG_DEFENDER_MODEL: join(packages, "stackone_defender/models/minilm-multihead-v5") },
    },
  );
  const { results, comparisons } = JSON.parse(stdout);
  expect(results.map(({ model, unscreened, thresholds }) => [model, unscreened.of, Boolean(thresholds)])).toEqual(
    models.map((model) => [model, 4, model !== "openai/local"]),
  );
  expect(results[3].usage.calls).toBeGreaterThanOrEqual(4);
  expect(comparisons).toHaveLength(6);
});
