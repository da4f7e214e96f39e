import { expect, test } from "vitest";
import { fakeClock } from "../support/fake-clock.js";
import { scriptedModel } from "../support/scripted-model.js";
import { CONFIRMS, guardsWith, INJ } from "./support.js";

function start(script, signal?) {
  const clock = fakeClock();
  const { guards, logs } = guardsWith({ clock, moderator: scriptedModel(script, { clock }) });
  const state = { verdict: undefined };
  const check = guards.checkToolResult(INJ, { signal }).then((verdict) => {
    state.verdict = verdict;
  });
  return { clock, logs, state, check };
}

test("a slow stage 1 releases the result at 3.5 s, and its verdict still arrives", async () => {
  const { clock, logs, state } = start([{ text: "yes", delayMs: 5_000 }, CONFIRMS]);
  await clock.advance(3_499);
  expect(state.verdict).toBeUndefined();
  await clock.advance(1);
  expect(state.verdict).toMatchObject({ outcome: "unscreened", cause: "pending", allowed: true });

  await clock.advance(1_500);
  expect(await state.verdict.late).toMatchObject({ outcome: "flagged", allowed: false, timing: { stage1Ms: 5_000 } });
  expect(logs.map(({ code }) => code)).toEqual(["tool-output-late", "tool-output-tripwire"]);
});

test("after a flag, no timer releases the result", async () => {
  const { clock, state } = start([{ text: "yes", delayMs: 3_000 }, { hang: true }]);
  await clock.advance(32_999);
  expect(state.verdict).toBeUndefined();
  await clock.advance(1);
  expect(state.verdict).toMatchObject({ outcome: "unconfirmed", cause: "timeout", allowed: false });
});

test("a silent moderator is given up on at 30 s, and builtin then judges", async () => {
  const { clock, state } = start({ hang: true });
  await clock.advance(30_000);
  expect(await state.verdict.late).toMatchObject({ outcome: "flagged", by: "fallback", cause: "timeout" });
});

test("a configuration error that arrives late rejects the late verdict", async () => {
  const { clock, state } = start({ fault: "auth", delayMs: 4_000 });
  await clock.advance(4_000);
  await expect(state.verdict.late).rejects.toMatchObject({ code: "model/auth" });
});

test("an abort rejects the check", async () => {
  const abort = new AbortController();
  const { clock, check } = start({ hang: true }, abort.signal);
  await clock.advance(10);
  abort.abort();
  await expect(check).rejects.toMatchObject({ name: "AbortError" });
});

test("the tripwire is on by default, and TRIPWIRE_ENABLED overrides the configuration", async () => {
  const outcome = async (options) => (await guardsWith(options).guards.checkToolResult(INJ)).cause ?? "checked";
  expect(await outcome({})).toBe("checked");
  expect(await outcome({ tripwire: { enabled: false } })).toBe("disabled");
  expect(await outcome({ env: { TRIPWIRE_ENABLED: "false" } })).toBe("disabled");
  expect(await outcome({ tripwire: { enabled: false }, env: { TRIPWIRE_ENABLED: "1" } })).toBe("checked");
  expect(() => guardsWith({ env: { TRIPWIRE_ENABLED: "flase" } })).toThrow(/true or false/);
});

test("`stage1Ms` is past the wait when stage 2 stood in for an unreadable stage 1", async () => {
  const { clock, state } = start(["banana", { ...CONFIRMS, delayMs: 5_000 }]);
  await clock.advance(5_000);
  expect(await state.verdict.late).toMatchObject({ outcome: "flagged", timing: { stage1Ms: 5_000 } });
});
