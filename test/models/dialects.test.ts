import { describe, expect, test } from "vitest";
import { cacheAdviser } from "../../src/models/anthropic/messages-request.js";
import { createModels } from "../../src/models/create-models.js";
import { PROVIDER_NAMES } from "../../src/models/providers.js";
import { mockProvider } from "../support/mock-provider.js";
import { ask, READ_FILE, VERDICT } from "./requests.js";

async function setUp(id, script = "ok") {
  const mock = await mockProvider(script, { key: null });
  const env = Object.fromEntries(PROVIDER_NAMES.map((name) => [`${name.toUpperCase()}_BASE_URL`, mock.url]));
  return { requests: mock.requests, model: createModels({ env })(id) };
}

async function call(id, request, script = "ok") {
  const { requests, model } = await setUp(id, script);
  return { reply: await model.complete(request), sent: requests[0] };
}

describe("requests", () => {
  const low = { output_config: { effort: "low" } };
  test.each([
    ["anthropic/claude-haiku-5-5", { max_tokens: 16, thinking: { type: "disabled" } }],
    ["anthropic/claude-haiku-4-5", { max_tokens: 16 }],
    ["anthropic/claude-sonnet-4-6", { max_tokens: 16 }],
    ["anthropic/claude-opus-4-6", { max_tokens: 16 }],
    ["anthropic/claude-sonnet-5-5", { max_tokens: 4112, thinking: { type: "between_tools" } }],
    ["anthropic/claude-sonnet-5-6", { max_tokens: 4112, ...low }],
    ["anthropic/claude-opus-5-6", { max_tokens: 4112, ...low }],
    ["anthropic/claude-opus-4-7", { max_tokens: 16 }],
    ["anthropic/claude-haiku-9", { max_tokens: 4112 }],
    ["openai/gpt-4o-mini", { max_completion_tokens: 16, temperature: 0, store: false }],
    ["openai/gpt-5-mini", { max_completion_tokens: 4112, reasoning_effort: "minimal", store: false }],
    ["openai/gpt-5.6-luna", { max_completion_tokens: 16, reasoning_effort: "none", store: false }],
    ["openai/gpt-6-astra", { max_completion_tokens: 4112, reasoning_effort: "low", store: false }],
    ["openai/gpt-9", { max_completion_tokens: 4112, store: false }],
    ["mistral/mistral-small-latest", { max_tokens: 16, temperature: 0 }],
    ["groq/llama-3.3-70b-versatile", { max_completion_tokens: 16, temperature: 0 }],
    ["groq/openai/gpt-oss-20b", { max_completion_tokens: 4112, temperature: 0, reasoning_effort: "low" }],
    ["openrouter/anthropic/claude-haiku-4.5", { max_tokens: 16 }],
    ["openrouter/google/gemini-3.5-flash", { max_tokens: 4112 }],
    ["gemini/gemini-2.5-flash", { max_tokens: 16, temperature: 0, reasoning_effort: "none" }],
    ["gemini/gemini-3.5-flash", { max_tokens: 4112, reasoning_effort: "low" }],
    ["deepseek/deepseek-v4", { max_tokens: 16, temperature: 0, thinking: { type: "disabled" } }],
    ["grok/grok-4.5", { max_completion_tokens: 4112, temperature: 0 }],
    ["ollama/qwen3:4b", { max_tokens: 16, temperature: 0, reasoning_effort: "none" }],
    ["fireworks/accounts/fireworks/models/x", { max_tokens: 16, temperature: 0 }],
  ])("a short answer from %s is asked for with %j", async (id, expected) => {
    const { sent } = await call(id, ask("hi", { reasoning: "off", temperature: 0 }));
    const { model: _model, system: _system, messages: _messages, ...settings } = sent.body;
    expect(settings).toEqual(expected);
  });

  test.each([
    [1_024, 17_408],
    [60_000, 64_000],
    [100_000, 100_000],
  ])("a thinking model's cap of %i is sent as %i", async (maxOutputTokens, expected) => {
    expect((await call("anthropic/claude-haiku-5-5", ask("hi", { maxOutputTokens }))).sent.body.max_tokens).toBe(
      expected,
    );
  });

  test("an unknown model that spends its cap on thinking is asked again with room, and gets room from then on", async () => {
    const { requests, model } = await setUp("fireworks/x", ({ body }) =>
      body.max_tokens > 16 ? { thinking: "hm", text: "yes" } : { thinking: "h", stop: "length" },
    );
    expect(await model.complete(ask())).toMatchObject({ text: "yes", usage: { calls: 2 } });
    expect(await model.complete(ask())).toMatchObject({ text: "yes", usage: { calls: 1 } });
    expect(requests.map(({ body }) => body.max_tokens)).toEqual([16, 4112, 4112]);
  });

  const MAP = { type: "object", additionalProperties: { type: "number" } };
  const OPTIONAL = { ...VERDICT, required: ["injection"] };
  const WIDE = {
    type: "object",
    properties: Object.fromEntries(Array.from({ length: 25 }, (_, n) => [n, { type: "string" }])),
  };
  test.each([
    ["deepseek/deepseek-v4", { outputSchema: VERDICT }, "json_object"],
    ["anthropic/claude-haiku-5-5", { outputSchema: MAP }, undefined],
    ["anthropic/claude-haiku-5-5", { outputSchema: WIDE }, undefined],
    ["openai/gpt-4.1", { outputSchema: { type: "array", items: VERDICT } }, undefined],
    ["ollama/x", { outputSchema: VERDICT, tools: [READ_FILE] }, undefined],
  ])("%s gets in its prompt a schema that it cannot enforce (%#)", async (id, more, format) => {
    const { sent } = await call(id, ask("hi", more));
    expect(sent.system).toContain(JSON.stringify(more.outputSchema));
    expect([sent.schema, sent.body.response_format?.type]).toEqual([undefined, format]);
  });

  test.each([MAP, OPTIONAL])(
    "OpenAI gets a schema whole, and not strict, where strictness would change it",
    async (schema) => {
      const { sent } = await call("openai/gpt-4.1", ask("hi", { outputSchema: schema }));
      expect(sent.body.response_format.json_schema).toMatchObject({ strict: false, schema });
    },
  );

  test.each([
    ["anthropic/claude-haiku-5-5", "openai/gpt-4.1"],
    ["openai/gpt-4.1", "anthropic/claude-haiku-5-5"],
  ])("a turn by %s is rebuilt, without its thinking, for %s", async (first, second) => {
    const request = ask("hi", { tools: [READ_FILE] });
    const { reply } = await call(first, request, { thinking: "private", toolCalls: [{ name: "files_read" }] });
    const results = [{ callId: reply.toolCalls[0].id, content: "x" }];
    const messages = [...request.messages, { role: "assistant", ...reply }, { role: "tool", results }];
    expect((await call(second, { ...request, messages })).sent.raw).not.toContain("private");
  });

  test("a cache mark leaves replayed thinking valid, where an edit to the history doesn't", async () => {
    const { requests, model } = await setUp("anthropic/claude-sonnet-5-6", { thinking: "", text: "ok" });
    const request = ask("hi", { system: "A policy. ".repeat(300), tools: [READ_FILE] });
    const rest = [
      { role: "assistant", ...(await model.complete(request)) },
      { role: "user", text: "More." },
    ];
    await model.complete({ ...request, messages: [...request.messages, ...rest] });
    expect(requests[1].raw).toMatch(/cache_control.*signature/);
    const edited = model.complete({ ...request, messages: [{ role: "user", text: "edited" }, ...rest] });
    await expect(edited).rejects.toMatchObject({ fault: "bad-request" });
  });

  test("a long system prompt is marked for caching once it repeats; a short or changing one never is", async () => {
    const { requests, model } = await setUp("anthropic/claude-haiku-5-5");
    const long = "A policy. ".repeat(300);
    for (const system of [long, long, `${long}a`, `${long}b`, "Short.", "Short."])
      await model.complete(ask("hi", { system }));
    expect(requests.map(({ raw }) => raw.includes("cache_control"))).toEqual([false, true, false, false, false, false]);
  });

  test("a prompt that comes back only after the cache has expired isn't marked", () => {
    let now = 0;
    const shouldCache = cacheAdviser(() => now);
    const marks = [0, 6, 7].map((minutes) => {
      now = minutes * 60_000;
      return shouldCache("x".repeat(5_000));
    });
    expect(marks).toEqual([false, false, true]);
  });
});

describe("chat completions replies", () => {
  const replying = (message, finish_reason = "stop", usage = undefined) => ({
    body: { choices: [{ message, finish_reason }], usage },
  });
  const read = async (step) => (await call("openai/gpt-4.1", ask(), step)).reply;

  test.each([
    [
      replying({
        content: [
          { type: "thinking", thinking: "maybe yes" },
          { type: "text", text: "No" },
        ],
      }),
      { text: "No", stop: "end" },
    ],
    [replying({ content: "" }, "length"), { text: "", stop: "length", usage: { calls: 1 } }],
    [replying({ content: null, refusal: "I can't." }), { stop: "refusal" }],
    [replying(undefined, "content_filter: PROHIBITED_CONTENT"), { stop: "refusal" }],
    [{ body: { error: { code: "content_filter" } } }, { stop: "refusal" }],
    [replying({ content: "ok" }), { usage: { inputTokens: 0, costUsd: null } }],
    [
      replying({ content: "ok" }, "stop", { prompt_tokens: 10, completion_tokens: 1, total_tokens: 61 }),
      { usage: { outputTokens: 51 } },
    ],
  ])("%j reads as %j", async (step, expected) => {
    expect(await read(step)).toMatchObject(expected);
  });

  test.each([
    [{ body: { error: { message: "busy" } } }, "server"],
    [{ body: { error: { code: 401 } } }, "auth"],
    [{ body: { error: "busy" } }, "malformed"],
    [{ body: { choices: [] } }, "malformed"],
    [replying({ content: { text: "no" } }), "malformed"],
    [replying({ content: "no" }, "content_filter_error"), "server"],
    [{ status: 400, body: [{ error: { code: 400, message: "API key not valid." } }] }, "auth"],
    [{ status: 400, body: { object: "error", message: "This model's maximum context length is 8" } }, "too-long"],
  ])("%j fails with %s", async (step, fault) => {
    await expect(read(step)).rejects.toMatchObject({ fault });
  });

  test("tool calls with no id, a repeated id or broken arguments are kept apart, and replay as valid JSON", async () => {
    const signature = { extra_content: { google: { thought_signature: "s" } } };
    const written = [
      ["a", ""],
      ["a", '{"x":'],
      ["", { x: 1 }],
    ];
    const tool_calls = written.map(([id, text]) => ({ id, function: { name: "t", arguments: text }, ...signature }));
    const { toolCalls, stop, native } = await read(replying({ content: null, tool_calls }));
    expect([stop, toolCalls.map(({ args }) => args)]).toEqual(["tool_calls", [{}, '{"x":', { x: 1 }]]);
    expect(new Set(toolCalls.map(({ id }) => id)).size).toBe(3);
    expect(native.turn.tool_calls[1]).toMatchObject({
      id: toolCalls[1].id,
      function: { arguments: "{}" },
      ...signature,
    });
  });
});

describe("Messages replies", () => {
  const replying = (stop_reason, usage = {}) => ({
    body: { content: [{ type: "text", text: "no" }], stop_reason, usage },
  });
  const read = async (step) => (await call("anthropic/claude-haiku-5-5", ask(), step)).reply;

  test.each(["schema_enforcement_failed", "pause_turn", null])("the stop reason %s gives no answer", async (reason) => {
    await expect(read(replying(reason))).rejects.toMatchObject({ fault: "malformed" });
  });

  test("a spend limit isn't a rate limit to wait out", async () => {
    const error = { type: "rate_limit_error", details: { error_code: "enforced_spend_limit_reached" } };
    await expect(read({ status: 429, body: { error } })).rejects.toMatchObject({ fault: "quota" });
  });

  test.each([
    [{ input_tokens: 100_000, output_tokens: 1_000 }, 100_000, 0.0105],
    [{ input_tokens: 200_000, output_tokens: 1_000 }, 200_000, 0.1025],
    [{ input_tokens: 1_000, cache_read_input_tokens: 10_000, cache_creation_input_tokens: 4_000 }, 15_000, 0.0007],
  ])("%j is %i input tokens and costs $%f", async (counted, inputTokens, costUsd) => {
    const { usage } = await read(replying("end_turn", counted));
    expect(usage).toMatchObject({ inputTokens, costUsd: expect.closeTo(costUsd, 9) });
  });
});

test.each([
  ["anthropic/claude-haiku-4-5-20251001", { input: 1, output: 5 }],
  ["anthropic/claude-haiku-4-50", undefined],
  ["openai/constructor", undefined],
  ["ollama/llama3.2", { input: 0, output: 0 }],
  ["ollama/gpt-oss:120b-cloud", undefined],
])("the price of %s is %j", (id, price) => {
  expect(createModels({ env: {} })(id).price).toEqual(price);
});
