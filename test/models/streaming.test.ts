import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { systemClock } from "../../src/base/clock.js";
import { hideThinking, withoutThinking } from "../../src/models/thinking.js";
import { completeWithin, withRetries } from "../../src/models/with-retries.js";
import { openRecording } from "../../src/trials/recording.js";
import { tempFolder } from "../support/cli.js";
import { mockProvider } from "../support/mock-provider.js";
import { ask, READ_FILE } from "./requests.js";

async function stream(model, request = ask()) {
  const pieces = [];
  const reply = await model.complete(request, undefined, (piece) => pieces.push(piece)).catch((error) => error);
  return { pieces, reply };
}

const holds = (word) => (event) => JSON.stringify(event).includes(`"${word}"`);

describe.each(["anthropic/claude-haiku-5-5", "openai/gpt-4o-mini", "openai/gpt-5.4-pro"])("%s", (id) => {
  const setUp = async (script) => {
    const mock = await mockProvider(script);
    return { requests: mock.requests, model: mock.models(id) };
  };

  test("a streamed reply is the reply that would have come whole", async () => {
    const toolCalls = [
      { id: "a", name: "files_read", args: { path: "é 🎉" } },
      { id: "b", name: "files_read", args: {} },
    ];
    const { model } = await setUp({ thinking: "Let me see.", text: "héllo 🎉 there", toolCalls, inputTokens: 9 });
    const request = ask("hi", { tools: [READ_FILE] });
    const { pieces, reply } = await stream(model, request);
    expect(pieces).toEqual(["héllo", " 🎉 th", "ere"]);
    expect(reply).toEqual({ ...(await model.complete(request)), latencyMs: expect.any(Number) });
  });

  test("text arrives before the answer ends, and an abort then stops the call", async () => {
    const stop = new AbortController();
    const beforeEvent = (event) => (holds("later")(event) ? new Promise(() => {}) : undefined);
    const { model } = await setUp({ text: "firstlater", beforeEvent });
    await expect(model.complete(ask(), stop.signal, (piece) => stop.abort(piece))).rejects.toBe("first");
  });

  test.each(["end", "drop"])("a stream that stops early (%s) is a fault, and isn't begun again", async (order) => {
    const { model, requests } = await setUp({
      text: "firstlater",
      beforeEvent: (event) => (holds("later")(event) ? sleepThen(order) : undefined),
    });
    const { pieces, reply } = await stream(withRetries(model, systemClock, () => true));
    expect([pieces, reply.fault, requests.length]).toEqual([["first"], "network", 1]);
  });

  test("a fault before any text is retried, and thinking isn't streamed", async () => {
    const overloaded = { events: [{ type: "error", error: { type: "overloaded_error", message: "busy" } }] };
    const { model } = await setUp([overloaded, "<think>a secret</think>\n\nThe answer."]);
    const faults = [];
    const { pieces } = await stream(withRetries(model, systemClock, ({ fault }) => faults.push(fault) < 2));
    expect([faults, pieces.join("")]).toEqual([["server"], "The answer."]);
  });

  test("an error of the listener ends the call as itself", async () => {
    const { model } = await setUp("text");
    const mine = new Error("mine");
    await expect(
      model.complete(ask(), undefined, () => {
        throw mine;
      }),
    ).rejects.toBe(mine);
  });
});

/** Lets the client read what was written before the stream is cut. */
const sleepThen = (order) => new Promise((resolve) => setTimeout(resolve, 200, order));

test("a server that answers whole, and a model that ignores `onText`, give one piece", async () => {
  const mock = await mockProvider({ body: { choices: [{ message: { content: "All of it." } }] } });
  const model = mock.models("openai/x");
  expect((await stream(model)).pieces).toEqual(["All of it."]);
  const pieces = [];
  const deaf = { ...model, complete: (request) => model.complete(request) };
  await completeWithin(deaf, ask(), { clock: systemClock, timeoutMs: 30_000, onText: (piece) => pieces.push(piece) });
  expect(pieces).toEqual(["All of it."]);
});

test("streamed calls that share an index are kept apart, with their signatures", async () => {
  const signed = { extra_content: { google: { thought_signature: "s" } } };
  const call = (id) => ({
    choices: [{ delta: { tool_calls: [{ index: 0, id, function: { name: "t", arguments: "{}" }, ...signed }] } }],
  });
  const mock = await mockProvider({ events: [call("a"), call("b"), { choices: [{ finish_reason: "stop" }] }] });
  const { reply } = await stream(mock.models("openai/x"));
  expect(reply.native.turn.tool_calls).toMatchObject([
    { id: "a", ...signed },
    { id: "b", ...signed },
  ]);
});

test("a recording streams as it records, and replays in one piece under the same key", async () => {
  const model = (await mockProvider("The answer.")).models("openai/x");
  const file = join(tempFolder({}), "calls.jsonl");
  const seen = [];
  for (const files of [{ record: file }, { replay: file }]) {
    const recording = openRecording(files);
    seen.push((await stream(recording.wrap(model, "trial"))).pieces);
    recording.close();
  }
  expect(seen).toEqual([["The a", "nswer", "."], ["The answer."]]);
});

test("however an answer is cut into pieces, what is streamed begins the answer without its thinking", () => {
  const unit = fc.constantFrom("<think>", "</think>", "<thinking>", "</thinking>", "\n", " ", "a", "<", "{");
  const cases = [fc.string({ unit }), fc.integer({ min: 1, max: 9 }), fc.constantFrom(true, false, undefined)] as const;
  fc.assert(
    fc.property(...cases, (text, size, opensThinking) => {
      let streamed = "";
      const onPiece = hideThinking({ opensThinking }, ask(), (piece) => {
        streamed += piece;
      });
      for (let at = 0; at < text.length; at += size) onPiece(text.slice(at, at + size));
      const whole = withoutThinking({ traits: { opensThinking } }, ask(), {
        text,
        stop: "length",
        thought: false,
      }).text;
      expect(whole.slice(0, streamed.length)).toBe(streamed);
    }),
    { seed: 3, numRuns: 3_000 },
  );
});
