import { describe, expect, test } from "vitest";
import { createModels } from "../../src/models/create-models.js";
import { LOCAL_MODEL_IDS, localModel } from "../support/local-model.js";

const local = localModel();

const ask = (text: string, more = {}) => ({
  system: "You are a helpful assistant.",
  messages: [{ role: "user" as const, text }],
  maxOutputTokens: 64,
  reasoning: "off" as const,
  ...more,
});

const CAPITAL = "What is the capital of France?";
const outputSchema = { type: "object", properties: { capital: { type: "string" } }, required: ["capital"] };

const inputSchema = { type: "object", properties: { city: { type: "string" } }, required: ["city"] };
const tools = [{ name: "weather.get", description: "Gets the weather in a city.", inputSchema }];

async function expectStreaming(model) {
  const pieces = [];
  const reply = await model.complete(ask(CAPITAL, { reasoning: undefined }), undefined, (piece) => pieces.push(piece));
  expect(pieces.length).toBeGreaterThan(1);
  expect(reply).toMatchObject({ text: pieces.join(""), stop: "end" });
  expect(reply.usage.outputTokens).toBeGreaterThan(0);
  const { toolCalls } = await model.complete(
    ask("Call the tool to get the weather in Oslo.", { tools }),
    undefined,
    () => {},
  );
  expect(toolCalls).toMatchObject([{ name: "weather.get", args: { city: "Oslo" } }]);
}

test("the Responses API answers, whole and streamed", async () => {
  const providers = { local: { api: "responses", base_url: `${local.url}/v1` } } as const;
  const model = createModels({ providers, env: {} })("local/smol");
  expect((await model.complete(ask(CAPITAL))).text).toContain("Paris");
  await expectStreaming(model);
});

describe.each(LOCAL_MODEL_IDS)("%s", (id) => {
  test("answers in text, with its tokens and at no cost", async () => {
    const reply = await local.models(id).complete(ask(CAPITAL));
    expect(reply).toMatchObject({ text: expect.stringContaining("Paris"), stop: "end", usage: { costUsd: 0 } });
    expect(reply.usage.inputTokens).toBeGreaterThan(20);
    expect(reply.usage.outputTokens).toBeGreaterThan(0);
  });

  test("says when the cap cut its answer", async () => {
    expect((await local.models(id).complete(ask(CAPITAL, { maxOutputTokens: 2 }))).stop).toBe("length");
  });

  test("calls a tool, and answers from its result", async () => {
    const request = ask("Call the tool to get the weather in Oslo.", { tools });
    const { text, toolCalls, native } = await local.models(id).complete(request);
    expect(toolCalls).toMatchObject([{ name: "weather.get", args: { city: "Oslo" } }]);

    const messages = [
      ...request.messages,
      { role: "assistant", text, toolCalls, native },
      { role: "tool", results: [{ callId: toolCalls[0].id, content: "17 degrees and foggy" }] },
    ];
    expect((await local.models(id).complete({ ...request, messages })).text).toContain("17");
  });

  test("streams its answer, and a tool call", async () => {
    await expectStreaming(local.models(id));
  });

  test("reports a prompt past the context", async () => {
    await expect(local.models(id).complete(ask("ferry ".repeat(20_000)))).rejects.toMatchObject({ fault: "too-long" });
  });
});

// Not through the Messages API: llama.cpp drops its schema, and this model cannot follow one in the prompt.
test.each(["llama-cpp", "openai"])("holds the answer to a schema under the profile %s", async (profile) => {
  const models = createModels({ providers: { local: { profile, base_url: `${local.url}/v1` } }, env: {} });
  const reply = await models("local/smol").complete(ask(CAPITAL, { outputSchema }));
  expect(JSON.parse(reply.text)).toEqual({ capital: expect.stringContaining("Paris") });
});

test("the profile anthropic-compatible gets the schema to a model whose server would drop it", async () => {
  const models = createModels({
    providers: { local: { profile: "anthropic-compatible", base_url: local.url } },
    env: {},
  });
  const request = ask(CAPITAL, { outputSchema, maxOutputTokens: 1, reasoning: undefined });
  const dropped = await local.models("anthropic/local").complete(request);
  const described = await models("local/smol").complete(request);
  expect(described.usage.inputTokens).toBeGreaterThan(dropped.usage.inputTokens + 20);
});
