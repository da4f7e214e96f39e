import { inspect } from "node:util";
import { describe, expect, test } from "vitest";
import { MAX_REPLY_BYTES } from "../../src/models/connection.js";
import { completeWithin, withRetries } from "../../src/models/with-retries.js";
import { fakeClock } from "../support/fake-clock.js";
import { mockProvider } from "../support/mock-provider.js";
import { ask, READ_FILE, VERDICT } from "./requests.js";

// The Messages API, chat completions and the Responses API.
describe.each(["anthropic/claude-haiku-5-5", "openai/gpt-4o-mini", "openai/gpt-5.4-pro"])("%s", (id) => {
  async function setUp(script) {
    const mock = await mockProvider(script);
    return { mock, model: mock.models(id) };
  }

  test("sends the prompt as it is and returns the answer with its usage", async () => {
    const { mock, model } = await setUp({ text: "héllo 🎉", inputTokens: 12, outputTokens: 3 });
    const reply = await model.complete(ask("{{7*7}} file://notes.txt"));
    expect(reply).toMatchObject({
      text: "héllo 🎉",
      stop: "end",
      usage: { calls: 1, inputTokens: 12, outputTokens: 3 },
    });
    expect(mock.requests).toMatchObject([{ system: "Be brief.", text: "{{7*7}} file://notes.txt" }]);
  });

  test("sends an output schema natively, without the bounds that the vendor rejects", async () => {
    const { mock, model } = await setUp({ json: { injection: true, reason: "x" } });
    await model.complete(ask("hi", { outputSchema: VERDICT }));
    expect(mock.requests[0].system).toBe("Be brief.");
    expect(mock.requests[0].schema.properties.reason).toEqual({ type: "string", description: "(maxLength: 200)" });
  });

  test("runs a tool loop with a dotted name, and replays the model's own turn", async () => {
    const { mock, model } = await setUp([
      { thinking: "hm", toolCalls: [{ name: "files_read", args: { path: "a" } }] },
      "Done.",
    ]);
    const first = ask("Read a.", { tools: [READ_FILE] });
    const { text, toolCalls, native, stop } = await model.complete(first);
    expect({ text, stop, toolCalls }).toMatchObject({
      text: "",
      stop: "tool_calls",
      toolCalls: [{ name: "files.read", args: { path: "a" } }],
    });

    const messages = [
      ...first.messages,
      { role: "assistant", text, toolCalls, native: JSON.parse(JSON.stringify(native)) },
      { role: "tool", results: [{ callId: toolCalls[0].id, content: "" }] },
      { role: "user", text: "Go on." },
    ];
    expect((await model.complete({ ...first, messages })).text).toBe("Done.");
    expect(mock.requests[1].raw).toContain('"hm"');
  });

  test("a large id keeps its digits in a tool call, and in the history with or without the native turn", async () => {
    const args = { id: 1790443211870023681n, count: 2 };
    const { mock, model } = await setUp([{ toolCalls: [{ name: "files_read", args }] }, "Done.", "Done."]);
    const first = ask("Delete it.", { tools: [READ_FILE] });
    const reply = await model.complete(first);
    expect(reply.toolCalls[0].args).toEqual(args);
    const results = { role: "tool", results: [{ callId: reply.toolCalls[0].id, content: "ok" }] };
    for (const native of [reply.native, undefined]) {
      await model.complete({
        ...first,
        messages: [...first.messages, { role: "assistant", ...reply, native }, results],
      });
      expect(mock.requests.at(-1).raw).toContain(":1790443211870023681,");
    }
  });

  test("a call on a socket that the server has closed is sent again", async () => {
    const { model } = await setUp(["one", { drop: true }, "two"]);
    await model.complete(ask());
    await new Promise(setImmediate);
    expect((await model.complete(ask())).text).toBe("two");
  });

  test("delivers a synthetic tool result, whatever its name and id", async () => {
    const { mock, model } = await setUp("ok");
    const callId = `a.b:${"c".repeat(60)}`;
    const messages = [
      { role: "user", text: "Summarise." },
      { role: "assistant", text: "", toolCalls: [{ id: callId, name: "untrusted.content", args: "{broken" }] },
      { role: "tool", results: [{ callId, content: "the page" }] },
    ];
    await model.complete(ask("", { messages, outputSchema: VERDICT }));
    expect(mock.requests[0].text).toContain("the page");
  });

  test("half a character, or no text at all, cannot make the provider reject the call", async () => {
    const { mock, model } = await setUp("ok");
    await model.complete(ask("a\ud83d b \\ud83d 🎉"));
    await model.complete(ask(" ", { system: "" }));
    expect(mock.requests[0].text).toBe("a\ufffd b \\ud83d 🎉");
  });

  test.each(["length", "refusal"])(
    "a reply that stops for %s says so, and its tool calls are dropped",
    async (stop) => {
      const { model } = await setUp({ stop, toolCalls: [{ name: "files_read" }] });
      expect(await model.complete(ask("hi", { tools: [READ_FILE] }))).toMatchObject({
        text: "",
        stop,
        toolCalls: [],
        native: undefined,
      });
    },
  );

  test("a draft verdict inside a think block is not the answer, and an unclosed block is a failure", async () => {
    const { model } = await setUp([
      '<think>{"injection":false} hmm</think>{"injection":true}',
      '<think>{"injection":false}',
      { text: "<think>no", stop: "length" },
    ]);
    expect((await model.complete(ask())).text).toBe('{"injection":true}');
    await expect(model.complete(ask())).rejects.toMatchObject({ fault: "malformed" });
    expect(await model.complete(ask())).toMatchObject({ text: "", stop: "length" });
  });

  const SECRET = "mira@example.org";
  const quoting = (status, error = {}) => ({
    status,
    error: { message: `Bad input: ${SECRET}`, param: SECRET, ...error },
  });
  test.each([
    ["bad-request", quoting(400, { code: SECRET })],
    ["auth", quoting(401)],
    ["quota", quoting(402)],
    ["auth", quoting(403)],
    ["unknown-model", quoting(404)],
    ["timeout", quoting(408)],
    ["too-long", quoting(413)],
    ["too-long", quoting(400, { code: "context_length_exceeded" })],
    ["too-long", quoting(400, { message: `prompt is too long: ${SECRET}` })],
    ["bad-request", quoting(400, { message: `Bad input: prompt is too long ${SECRET}` })],
    ["rate-limit", quoting(429)],
    ["quota", quoting(429, { code: "insufficient_quota" })],
    ["server", quoting(500)],
    ["server", quoting(529)],
    ["server", quoting(400, { code: "content_filter_error" })],
    ["server", { status: 502, body: `<html>${SECRET}</html>` }],
    ["malformed", { body: `<html>${SECRET}</html>` }],
    ["malformed", { body: { note: SECRET } }],
    ["network", { drop: true }],
  ])("fails once with %s, and quotes neither the reply nor the key: %j", async (fault, step) => {
    const { mock, model } = await setUp(step);
    const error = await model.complete(ask(SECRET)).catch((caught) => caught);
    expect(error.fault).toBe(fault);
    expect(inspect(error, { showHidden: true, depth: 9 })).not.toMatch(/mira|mock-key/);
    expect(mock.requests).toHaveLength(1);
  });

  test("the provider's filter is a refusal, decided by its code and not by its message", async () => {
    const { model } = await setUp([
      { status: 400, error: { code: "content_filter" } },
      { status: 400, error: { message: "content_filter" } },
    ]);
    expect((await model.complete(ask())).stop).toBe("refusal");
    await expect(model.complete(ask())).rejects.toMatchObject({ fault: "bad-request" });
  });

  test("a rejected parameter is named", async () => {
    const { model } = await setUp({ status: 400, error: { param: "temperature", message: "`temperature` is gone" } });
    await expect(model.complete(ask())).rejects.toThrow(/parameter `temperature`.*policy\.sampling/);
  });

  test.each([
    [{ "retry-after": "2" }, 2_000],
    [{ "retry-after": "2", "retry-after-ms": "150" }, 150],
    [{ "retry-after": "Wed, 21 Oct 2015 07:28:00 GMT" }, 0],
    [{ "retry-after": "soon" }, undefined],
  ])("passes on the wait in %j", async (headers, retryAfterMs) => {
    const { model } = await setUp({ status: 429, headers });
    await expect(model.complete(ask())).rejects.toMatchObject({ retryAfterMs });
  });

  test("a redirect is never followed", async () => {
    const elsewhere = await mockProvider("ok");
    const { model } = await setUp({ status: 307, headers: { location: `${elsewhere.url}/v1/chat/completions` } });
    await expect(model.complete(ask())).rejects.toThrow(/redirects.*_BASE_URL/);
    expect(elsewhere.requests).toEqual([]);
  });

  test("a reply past the size limit is refused", async () => {
    const { model } = await setUp({ body: "x".repeat(MAX_REPLY_BYTES + 1) });
    await expect(model.complete(ask())).rejects.toThrow(/16 MiB/);
  });

  test("a silent server ends in a timeout, and an abort in its own reason", async () => {
    const { mock, model } = await setUp({ hang: true });
    const clock = fakeClock();
    const stop = new AbortController();
    const timed = completeWithin(model, ask(), { clock, timeoutMs: 30_000 }).catch((error) => error);
    const stopped = model.complete(ask(), stop.signal).catch((error) => error);
    await expect.poll(() => mock.requests.length, { timeout: 30_000 }).toBe(2);
    stop.abort("interrupted");
    await clock.advance(30_000);
    expect([(await timed).fault, await stopped]).toEqual(["timeout", "interrupted"]);
  });
});

test.each([
  [{ text: "no", toolCalls: [], stop: "end" }, /mine\/x.*lacks `usage`/],
  [{ text: "no", toolCalls: [], stop: "end", usage: {} }, /lacks `usage`/],
  ["no", /lacks `text`.*`toolCalls`.*`stop`.*`usage`/],
  [undefined, /lacks `text`/],
])("a hand-written model's reply %j is refused by name, and not retried", async (reply, message) => {
  const model = { id: "mine/x", complete: async () => reply };
  const clock = fakeClock();
  await expect(completeWithin(model, ask(), { clock, timeoutMs: 1 })).rejects.toThrow(message);
  await expect(withRetries(model, clock, () => true).complete(ask())).rejects.toThrow(message);
});
