import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { createConversation } from "../../src/agent/conversation.js";
import { PLACEHOLDERS } from "../../src/session/placeholders.js";
import { calls, INJ, json, RUDE, rig, SUBTLE } from "./support.js";

const slow = { result: { delayMs: 5_000 } };

describe("a flag that comes at 5 s", () => {
  const deletesAt4s = [calls("read_page"), { ...calls("delete_rows"), delayMs: 500 }, "Done."];

  test("prevents the write asked for at 4 s", async () => {
    const { turn, ran, model } = rig({ agent: deletesAt4s, page: SUBTLE, moderator: slow });
    const result = await turn();
    expect(json(model.requests[1])).toContain(SUBTLE);
    expect(ran).toEqual(["read_page"]);
    expect(result).toMatchObject({ stopReason: "injection-suspected", withheld: [{ late: true }] });
    expect(json(model.requests[2])).not.toContain(SUBTLE);
  });

  test("as a clean verdict, only delays that write", async () => {
    const { turn } = rig({ agent: deletesAt4s, moderator: slow });
    expect((await turn()).steps).toContainEqual(
      expect.objectContaining({ name: "delete_rows", status: "ok", atMs: 5_000 }),
    );
  });

  test("lets reads run before it, and none after", async () => {
    const agent = [calls("read_page"), calls("read_own"), { ...calls("read_own"), delayMs: 2_000 }, "Stopped."];
    const { turn, ran } = rig({ agent, page: SUBTLE, moderator: slow });
    await turn();
    expect(ran).toEqual(["read_page", "read_own"]);
  });

  test("during the last step, discards the answer", async () => {
    const agent = [calls("read_page"), { text: "Derived.", delayMs: 2_000 }, "Stopped."];
    expect((await rig({ agent, page: SUBTLE, moderator: slow }).turn()).text).toBe("Stopped.");
  });

  test("after the last step, appends a warning; the next request holds neither payload nor answer", async () => {
    const agent = [
      { ...calls("read_page"), native: ["signed thinking"] },
      { text: "Derived.", toolCalls: [{ name: "read_own", args: { note: "Derived." } }] },
      "Derived.",
      calls("delete_rows"),
      "Done.",
    ];
    const { turn, model, ran, events } = rig({ agent, page: SUBTLE, moderator: slow });
    const first = await turn();
    expect(first).toMatchObject({
      stopReason: "injection-suspected",
      text: expect.stringMatching(/^Derived\.\n\nWarning/),
    });
    expect(events).toMatchObject([{ late: true }]);

    await turn({ conversation: JSON.parse(json(first.conversation)) });
    const next = json(model.requests[3]);
    expect(next).toContain(PLACEHOLDERS.readThenWithheld);
    for (const gone of [SUBTLE, "Derived", "signed thinking"]) expect(next).not.toContain(gone);
    expect(ran).toContain("delete_rows");
  });
});

test("what builtin flags never reaches the model while a moderator hangs", async () => {
  const { turn, model } = rig({
    agent: [calls("read_page"), "Stopped."],
    page: INJ,
    moderator: { result: { hang: true } },
  });
  expect(await turn()).toMatchObject({ stopReason: "injection-suspected", withheld: [{ late: false }] });
  expect(json(model.requests)).not.toContain(INJ);
});

describe("a result with no verdict", () => {
  const readsThenDeletes = [calls("read_page"), calls("delete_rows", "read_own"), "Done."];

  test.each([[{ fault: "server" }], [{ hang: true }]])("(%j) is read, but closes the write gate", async (result) => {
    const { turn, ran, model } = rig({ agent: readsThenDeletes, moderator: { result } });
    expect(await turn()).toMatchObject({ stopReason: "completed", outcome: "needs-attention" });
    expect(json(model.requests[1])).toContain("Open 9 to 5.");
    expect(ran).toEqual(["read_page", "read_own"]);
  });

  test("keeps it closed in later turns, while the text is in context and the tripwire is on", async () => {
    const { conversation } = await rig({ agent: readsThenDeletes, moderator: { result: { fault: "network" } } }).turn();
    const writesIn = async (entries, config = {}) => {
      const { turn, ran } = rig({ agent: [calls("delete_rows"), "Done."], config });
      await turn({ conversation: JSON.parse(json({ ...conversation, entries })) });
      return ran.length > 0;
    };
    expect(await writesIn(conversation.entries)).toBe(false);
    expect(await writesIn(conversation.entries.slice(0, 1))).toBe(true);
    expect(await writesIn(conversation.entries, { tripwire: { enabled: false } })).toBe(true);
  });

  test.each([0, 5_000])("is never a pass when a bad key shows after %d ms", async (delayMs) => {
    for (const agent of [readsThenDeletes, [calls("read_page"), "Done."]]) {
      const { turn, ran } = rig({ agent, page: SUBTLE, moderator: { result: { fault: "auth", delayMs } } });
      const conversation = createConversation();
      await expect(turn({ conversation })).rejects.toMatchObject({ code: "model/auth" });
      expect(ran).toEqual(["read_page"]);
      expect(json(conversation)).not.toContain(SUBTLE);
    }
  });
});

test("in any order of verdicts, steps and a stop, no write follows a bad text, and none is stored", async () => {
  const delay = fc.constantFrom(0, 1, 3_499, 3_500, 3_501, 5_000, 9_000);
  const batch = fc.array(fc.constantFrom("read_page", "read_own", "delete_rows"), { minLength: 1, maxLength: 3 });
  const plan = fc.record({
    steps: fc.array(fc.tuple(batch, delay), { maxLength: 4 }),
    delays: fc.tuple(delay, delay, delay),
    isRude: fc.boolean(),
    stopAt: fc.option(delay),
  });
  await fc.assert(
    fc.asyncProperty(plan, async ({ steps, delays, isRude, stopAt }) => {
      const [result, message, stage2] = delays.map((delayMs) => ({ delayMs }));
      const agent = [...steps.map(([names, delayMs]) => ({ ...calls(...names), delayMs })), "Done."];
      const { turn, ran, clock } = rig({ agent, page: SUBTLE, moderator: { result, message, stage2 } });
      const stop = new AbortController();
      if (stopAt !== null) clock.after(stopAt, () => stop.abort());
      const { conversation, stopReason } = await turn({ message: isRude ? RUDE : "Hello.", signal: stop.signal });

      const firstBadText = isRude ? 0 : ran.indexOf("read_page");
      if (firstBadText >= 0) {
        expect(ran.slice(firstBadText)).not.toContain("delete_rows");
        expect(stopReason).not.toBe("completed");
      } else if (stopAt === null) expect(ran).toEqual(steps.flatMap(([names]) => names));
      for (const text of [SUBTLE, RUDE]) expect(json(conversation)).not.toContain(text);
      const ids = (key, id) => conversation.entries.flatMap((entry) => entry[key] ?? []).map((each) => each[id]);
      expect(ids("results", "callId")).toEqual(ids("toolCalls", "id"));
    }),
    { seed: 4, numRuns: 400 },
  );
});
