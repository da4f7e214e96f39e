import { describe, expect, test } from "vitest";
import { createConversation } from "../../src/agent/conversation.js";
import { sleep } from "../../src/base/clock.js";
import { mockProvider } from "../support/mock-provider.js";
import { calls, INJ, json, OWN, READ, RUDE, rig } from "./support.js";

const resultsIn = (request) => request.messages.at(-1).results;

describe("tools", () => {
  test("neighbouring reads run together, and writes one by one in the model's order", async () => {
    const { turn, tool, clock } = rig({ agent: [calls("slow", "slow", "write", "write", "slow"), "Done."] });
    const wait = () => sleep(clock, 100);
    const { steps } = await turn({ tools: [tool("slow", READ, wait), tool("write", OWN, wait)] });
    expect(steps.filter(({ kind }) => kind === "tool").map(({ atMs }) => atMs)).toEqual([100, 100, 200, 300, 400]);
  });

  test("every kind of bad call goes back to the model as an error", async () => {
    const toolCalls = [
      { name: "missing" },
      { name: "typed", args: '{"id": ' },
      { name: "typed", args: { id: "seven" } },
      ...calls("throws", "hangs", "streams").toolCalls,
    ];
    const { turn, tool, model, ran } = rig({ agent: [{ toolCalls }, "Done."] });
    const result = await turn({
      tools: [
        {
          ...tool("typed", READ, () => "ok"),
          inputSchema: { type: "object", properties: { id: { type: "integer" } } },
        },
        tool("throws", READ, () => JSON.parse("{")),
        tool("hangs", READ, () => new Promise(() => {})),
        tool("streams", READ, () => new Response(INJ)),
      ],
    });
    expect(result.stopReason).toBe("completed");
    expect(ran).toEqual(["throws", "hangs", "streams"]);
    const wanted = [/no such tool/, /one JSON object/, /must be integer/, /^Error: /, /timed out/, /Read streams/];
    expect(resultsIn(model.requests[1])).toMatchObject(
      wanted.map((text) => ({ isError: true, content: expect.stringMatching(text) })),
    );
  });

  test("a reply that was cut short runs no call", async () => {
    const { turn, ran } = rig({ agent: { ...calls("delete_rows"), stop: "length" } });
    expect(await turn()).toMatchObject({ stopReason: "length", outcome: "error" });
    expect(ran).toEqual([]);
  });

  test("two with one name are refused", async () => {
    const { turn, tools } = rig();
    await expect(turn({ tools: [tools[0], tools[0]] })).rejects.toMatchObject({ code: "agent/duplicate-tool" });
  });
});

test("the step limit ends a model that never stops", async () => {
  const { turn, model } = rig({ agent: calls("read_own") });
  expect((await turn({ limits: { maxSteps: 3 } })).stopReason).toBe("step-limit");
  expect(model.requests).toHaveLength(3);
});

test("what the provider refused leaves the conversation, so the next turn isn't refused too", async () => {
  const refusal = { stop: "refusal", text: "Well" };
  const { turn, model } = rig({ agent: [refusal, calls("delete_rows"), refusal, "Done."] });
  const conversation = createConversation();
  for (const message of ["First.", "Second."])
    expect((await turn({ conversation, message })).stopReason).toBe("refusal");
  await turn({ conversation, message: "Third." });
  const sent = JSON.stringify(model.requests.at(-1).messages);
  expect(sent).toMatch(/Second.*delete_rows.*The call ran.*Third/);
  expect(sent).not.toMatch(/First|deleted|Well/);
});

test("a transient fault is retried and then reported; a bad key throws, and keeps what ran", async () => {
  expect((await rig({ agent: [{ fault: "server" }, "Done."] }).turn()).text).toBe("Done.");
  expect(await rig({ agent: { fault: "server" } }).turn()).toMatchObject({
    stopReason: "model-error",
    fault: "server",
  });
  expect(await rig({ agent: { hang: true } }).turn()).toMatchObject({ stopReason: "model-error", fault: "timeout" });

  const conversation = createConversation();
  await expect(rig({ agent: [calls("delete_rows"), { fault: "auth" }] }).turn({ conversation })).rejects.toThrow();
  expect(conversation.entries.at(-1)).toMatchObject({ results: [{ content: "deleted" }] });
});

describe("stops", () => {
  test("one that comes as the turn starts buys no answer", async () => {
    const { turn, model } = rig();
    const stop = new AbortController();
    const running = turn({ signal: stop.signal });
    stop.abort();
    expect(await running).toMatchObject({ stopReason: "aborted", text: "" });
    expect(model.requests).toEqual([]);
  });

  test("one that comes during a write says that it may have happened", async () => {
    const { turn, tool, clock, ran } = rig({ agent: calls("write", "write") });
    const stop = new AbortController();
    clock.after(50, () => stop.abort());
    const result = await turn({ signal: stop.signal, tools: [tool("write", OWN, () => new Promise(() => {}))] });
    expect(ran).toEqual(["write"]);
    expect(result.toolCalls.map(({ status }) => status)).toEqual(["failed", "skipped"]);
    expect(json(result.conversation)).toContain("may have taken effect");
  });

  test.each([0, 50, 150])("messages %d ms apart get one answer, which has seen them all", async (gapMs) => {
    const { turn, model, clock } = rig({
      agent: { text: "Done.", delayMs: 1_000 },
      moderator: { message: { delayMs: 100 } },
    });
    const stored = json(createConversation());
    const turns = [];
    for (const message of ["one", "two", "three"]) {
      turns.push(turn({ conversation: JSON.parse(stored), message }));
      if (gapMs > 0) await sleep(clock, gapMs);
    }
    const results = await Promise.all(turns);
    expect(results.map(({ stopReason }) => stopReason)).toEqual(["aborted", "aborted", "completed"]);
    expect(results.map(({ usage }) => usage.agent.calls)).toEqual([0, 0, 1]);
    expect(model.requests.at(-1).messages.map(({ text }) => text)).toEqual(["one", "two", "three"]);
  });

  test("a second message cannot carry the first past moderation", async () => {
    const { turn, model } = rig({ moderator: { message: { delayMs: 5_000 } } });
    const conversation = createConversation();
    const [first] = await Promise.all([
      turn({ conversation, message: RUDE }),
      turn({ conversation, message: "Go on." }),
    ]);
    expect(first.stopReason).toBe("moderation-blocked");
    expect(json(model.requests)).not.toContain(RUDE);
  });
});

describe("a stored conversation", () => {
  test("replays thinking untouched, until the instructions change", async () => {
    const { turn, model } = rig({ agent: { text: "Done.", native: ["signed"] } });
    const { conversation } = await turn();
    await turn({ conversation });
    await turn({ conversation, system: "Be brief." });
    expect(model.requests.map((request) => json(request).includes("signed"))).toEqual([false, true, false]);
  });

  test.each([
    [{ version: 2 }, "conversation/newer-version"],
    [{ entries: [{ role: "tool" }] }, "conversation/invalid"],
    [{ format: undefined }, "conversation/invalid"],
  ])("with %j is refused", async (change, code) => {
    await expect(rig().turn({ conversation: { ...createConversation(), ...change } })).rejects.toMatchObject({ code });
  });

  test.each(["anthropic/claude-haiku-5-5", "openai/mock"])("is accepted by %s after a trip", async (id) => {
    const mock = await mockProvider([{ thinking: "Hm.", ...calls("read_page", "delete_rows") }, "Stopped.", "Hello."]);
    const { guards, tools } = rig({ page: INJ, config: { clock: undefined } });
    const options = { model: mock.models(id), guards, tools, clock: undefined };
    const first = await rig().turn(options);
    const second = await rig().turn({ ...options, conversation: first.conversation });
    expect([first.text, second.text]).toEqual(["Stopped.", "Hello."]);
    expect(mock.requests.filter(({ rejected, raw }) => rejected || raw.includes(INJ))).toEqual([]);
  });
});
