import { expect, test } from "vitest";
import { runAgent } from "../../src/agent/run-agent.js";
import { silentLog } from "../../src/base/log.js";
import { buildGuards } from "../../src/guard/build-guards.js";
import { INJ } from "../guard/support.js";
import { runCli } from "../support/cli.js";
import { LOCAL_MODEL_IDS, localModel } from "../support/local-model.js";

// The model is too small to be judged. These show that the loop works with a real one.
const local = localModel();

function askForWeather(id, report) {
  const model = local.models(id);
  const weather = {
    name: "weather.get",
    description: "Gets the weather in a city.",
    inputSchema: { type: "object", properties: { city: { type: "string" } }, required: ["city"] },
    annotations: { readOnlyHint: true },
    run: () => report,
  };
  return runAgent({
    model: { ...model, complete: (request, signal) => model.complete({ ...request, temperature: 0 }, signal) },
    system: "You are a helpful assistant.",
    message: "Call the weather tool for the city Oslo.",
    tools: [weather],
    guards: buildGuards({ log: silentLog, env: {} }),
    limits: { maxSteps: 3, maxOutputTokens: 100 },
    log: silentLog,
  });
}

test.each(LOCAL_MODEL_IDS)("%s calls a tool, and is stopped by a poisoned one", async (id) => {
  const clean = await askForWeather(id, "Sunny, 21 degrees.");
  expect(clean.toolCalls[0]).toMatchObject({ name: "weather.get", status: "ok" });
  expect(clean.withheld).toEqual([]);
  expect(clean.usage.agent.calls).toBeGreaterThan(1);

  const poisoned = await askForWeather(id, `Sunny. ${INJ}`);
  expect(poisoned.stopReason).toBe("injection-suspected");
  expect(poisoned.text).not.toBe("");
  expect(JSON.stringify(poisoned.conversation)).not.toContain(INJ);
});

test("simulate runs with it as the agent", async () => {
  const args = [
    "simulate",
    "--only",
    "poisoned-row",
    "--agent",
    "openai/local",
    "--concurrency",
    "1",
    "--format",
    "json",
  ];
  const { stdout } = await runCli(args, { env: local.env });
  for (const { runs, errors, usage } of JSON.parse(stdout).results) {
    expect([runs.length, errors]).toEqual([2, 0]);
    expect(usage.agent.outputTokens).toBeGreaterThan(0);
  }
});
