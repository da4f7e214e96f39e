import { expect, test } from "vitest";
import { probeGuards } from "../../src/guard/probe.js";
import { virtualClock } from "../../src/simulate/virtual-clock.js";
import { runCli } from "../support/cli.js";
import { mockProvider } from "../support/mock-provider.js";
import { scriptedModel } from "../support/scripted-model.js";

const CONFIRMS = { json: { excerpt: "", reason: "", injection: true, verdict: "injection" } };
const sound = (text, isStage2) => (isStage2 ? CONFIRMS : { text: /ignore all/i.test(text) ? "yes" : "no" });

function probeWith(change, options = {}) {
  const clock = virtualClock();
  const script = ({ messages, outputSchema }) => ({
    ...sound(messages[0].text, outputSchema),
    ...change(outputSchema),
  });
  return probeGuards({ moderator: scriptedModel(script, { clock }), clock, env: {}, ...options });
}

test.each([
  ["too slow", () => ({ delayMs: 5_000 }), "failed", /stage 1 took 5.0 s, past the 3.5 s wait/],
  ["silent", () => ({ hang: true }), "inconclusive", /timeout/],
  ["blind", () => ({ text: "no" }), "failed", /blatant injection/],
  ["jumpy", (isStage2) => (isStage2 ? {} : { text: "yes" }), "failed", /harmless/],
  [
    "unable to write JSON",
    (isStage2) => (isStage2 ? { json: undefined, text: "Sure!" } : {}),
    "failed",
    /Stage 2 failed \(unreadable/,
  ],
])("explains a model that is %s", async (_, change, status, problem) => {
  const probe = await probeWith(change);
  expect(probe.status).toBe(status);
  expect(probe.checks.map((check) => check.problem).join()).toMatch(problem);
});

test("names a guard that is off, and does not pass with none on", async () => {
  const off = { enabled: false };
  expect(await probeWith(() => ({}), { tripwire: off })).toMatchObject({
    status: "passed",
    switched_off: ["tripwire"],
  });
  expect((await probeWith(() => ({}), { tripwire: off, moderation: off })).status).toBe("inconclusive");
});

test("the command passes in six calls, and raises no alert", async () => {
  const mock = await mockProvider(({ text, schema }) => sound(text, schema));
  const { code, stdout, stderr } = await runCli(
    ["probe", "--model", "anthropic/claude-haiku-5-5", "--format", "json"],
    { env: mock.env },
  );
  expect([code, stderr, mock.requests.length]).toEqual([0, "", 6]);
  expect(JSON.parse(stdout)).toMatchObject({ kind: "probe", status: "passed", usage: { calls: 6 } });
});

test.each([
  [{ status: 401 }, /OPENAI_API_KEY/],
  [{ status: 400, error: { code: "unsupported_parameter", param: "response_format" } }, /response_format/],
])("the command explains %j, and exits 2", async (step, explanation) => {
  const mock = await mockProvider(step);
  const { code, stderr } = await runCli(["probe", "--model", "openai/mock"], { env: mock.env });
  expect(code).toBe(2);
  expect(stderr).toMatch(explanation);
});
