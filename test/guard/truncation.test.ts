import { expect, test } from "vitest";
import { scriptedModel } from "../support/scripted-model.js";
import { CLEARS, CONFIRMS, guardsWith, INJ, timetable } from "./support.js";

/** Flags INJ, and reports `tokens(request)` as the size of the prompt. */
function guardsCounting(tokens, stage2 = CONFIRMS) {
  const moderator = scriptedModel((request) => ({
    ...(request.outputSchema ? stage2 : { text: request.messages[0].text.includes(INJ) ? "yes" : "no" }),
    usage: { inputTokens: tokens(request) },
  }));
  return guardsWith({ moderator }).guards;
}

test("a short prompt that comes to 1,024 tokens by chance keeps its verdict", async () => {
  const guards = guardsCounting(() => 1_024);
  expect((await guards.checkToolResult(timetable(1_300) + INJ)).outcome).toBe("flagged");
  expect((await guards.checkToolResult(timetable(1_400))).outcome).toBe("clean");
});

test("a model that read part of a text can flag it, but never clear it", async () => {
  const attack = timetable(1_300) + INJ;
  expect((await guardsCounting(() => 512).checkToolResult(attack)).outcome).toBe("flagged");
  expect(await guardsCounting(() => 512, CLEARS).checkToolResult(attack)).toMatchObject({
    outcome: "unconfirmed",
    allowed: false,
  });
  expect(await guardsCounting(() => 512).checkToolResult(timetable(1_400))).toMatchObject({ cause: "truncated" });
});

test("when only stage 2 overflows the context, the window is split and not withheld", async () => {
  const overflows = ({ outputSchema, messages }) => (outputSchema && messages[0].text.length > 5_000 ? 2_048 : 0);
  const guards = guardsCounting(overflows, CLEARS);
  expect((await guards.checkToolResult(timetable(7_000) + INJ)).outcome).toBe("clean");
});

test("unreadable answers to the first windows don't end the scan", async () => {
  const moderator = scriptedModel(({ messages, outputSchema }) =>
    messages[0].text.includes(INJ) ? (outputSchema ? CONFIRMS : "yes") : "banana",
  );
  expect((await guardsWith({ moderator }).guards.checkToolResult(timetable(120_000) + INJ)).outcome).toBe("flagged");
});

test("`fit` never cuts a character in half", () => {
  const { guards } = guardsWith({ moderator: scriptedModel("no") });
  for (const lead of ["", "a"]) expect(guards.fit(lead + "😀".repeat(1_000_001)).isWellFormed()).toBe(true);
});
