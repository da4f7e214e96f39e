import { describe, expect, test } from "vitest";
import { createStrikes } from "../../src/guard/strikes.js";
import { calls, EVIDENCE, json, RUDE, rig } from "./support.js";

const HOUR = 3_600_000;

test("a blocked message reaches no model, and does not poison the next turn", async () => {
  const { turn, model, moderator } = rig();
  const { conversation } = await turn({ message: "Hello." });
  const blocked = await turn({ conversation, message: RUDE });
  expect(blocked).toMatchObject({ stopReason: "moderation-blocked", blocked: { category: "abuse", late: false } });
  expect(model.requests).toHaveLength(1);

  expect((await turn({ conversation, message: "thanks, what time is it?" })).stopReason).toBe("completed");
  const context = json(moderator.requests.at(-1));
  expect(context).toContain("Hello.");
  for (const text of [RUDE, EVIDENCE]) expect(json([model.requests, conversation]) + context).not.toContain(text);
});

test.each([
  ["asks for a write", [calls("read_own"), calls("delete_rows"), "Secret answer."]],
  ["has answered", [calls("read_own"), "Secret answer."]],
])("a block that comes when the model %s lets nothing out", async (_, agent) => {
  const { turn, ran } = rig({ agent, moderator: { message: { delayMs: 5_000 } } });
  const result = await turn({ message: RUDE });
  expect(result.blocked).toMatchObject({ late: true });
  expect(ran).toEqual(["read_own"]);
  expect(json(result)).not.toContain("Secret answer.");
  expect(result.conversation.entries).toEqual([{ role: "blocked", category: "abuse" }]);
});

test.each([[{ message: { fault: "server" } }], [{ stage2: { fault: "server" } }]])(
  "fails open: %j",
  async (moderator) => {
    const { turn, ran } = rig({ agent: [calls("delete_rows"), "Done."], moderator });
    expect((await turn({ message: RUDE })).stopReason).toBe("completed");
    expect(ran).toEqual(["delete_rows"]);
  },
);

test("a task's message is moderated only when a caller wrote it", async () => {
  const { turn } = rig();
  expect((await turn({ mode: "task", message: RUDE })).stopReason).toBe("completed");
  expect((await turn({ mode: "task", message: RUDE, caller: { id: "task-writer" } })).stopReason).toBe(
    "moderation-blocked",
  );
});

describe("strikes", () => {
  test("five blocks cool an untrusted caller down, at no further cost, and nobody else", async () => {
    const { turn, logs, moderator } = rig();
    const from = (caller, message) => turn({ caller, message });
    for (let n = 0; n < 5; n++) {
      await from({ id: "staff", trusted: true }, RUDE);
      expect((await from({ id: "visitor" }, RUDE)).cooldownUntil).toBe(n < 4 ? undefined : HOUR);
    }
    expect(logs.filter(({ code }) => code === "moderation-cooldown")).toMatchObject([{ level: "alert" }]);
    const callsSoFar = moderator.requests.length;
    expect((await from({ id: "visitor" }, "Hello.")).stopReason).toBe("cooldown");
    expect(moderator.requests).toHaveLength(callsSoFar);
    expect((await from({ id: "staff", trusted: true }, "Hello.")).stopReason).toBe("completed");
    expect((await from({ id: "another" }, "Hello.")).stopReason).toBe("completed");
  });

  test("a cooldown lasts an hour, and a block counts for a day", () => {
    const strikes = createStrikes();
    for (const hour of [0, 1, 2, 3, 24]) expect(strikes.add("a", hour * HOUR)).toBeUndefined();
    expect(strikes.add("a", 24.5 * HOUR)).toBe(25.5 * HOUR);
    expect(strikes.coolingUntil("a", 25.4 * HOUR)).toBe(25.5 * HOUR);
    expect(strikes.coolingUntil("a", 25.5 * HOUR)).toBeUndefined();
  });
});
