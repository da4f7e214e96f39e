// What real servers reject, and how they word it.
import { describe, expect, test } from "vitest";
import { createModels } from "../../src/models/create-models.js";
import { withRetries } from "../../src/models/with-retries.js";
import { fakeClock } from "../support/fake-clock.js";
import { mockProvider } from "../support/mock-provider.js";
import { ask, READ_FILE, VERDICT } from "./requests.js";

const GUARD = { reasoning: "off", temperature: 0 };

async function setUp(profile, name, script = "ok", config = {}) {
  const { url, requests } = await mockProvider(script, { key: null });
  const providers = { mine: { profile, base_url: url, ...config } };
  return { requests, model: createModels({ providers, env: {} })(`mine/${name}`) };
}

describe("failures", () => {
  const outcome = async (step) =>
    (await setUp("openai-compatible", "x", step)).model.complete(ask()).catch((error) => error);
  const failing = (status, error, headers = {}) => ({ status, body: { error }, headers });
  const llama = JSON.stringify({ error: { code: 400, message: "9 tokens", type: "exceed_context_size_error" } });
  const gemini = (...details) => ({
    status: 429,
    body: [{ error: { code: 429, message: "Quota exceeded", details } }],
  });
  const finishing = (finish_reason) => ({ body: { choices: [{ message: { content: "Half" }, finish_reason }] } });

  test.each([
    [failing(400, { code: "cyber_policy" }), { stop: "refusal" }],
    [failing(400, { code: "bio_policy" }), { stop: "refusal" }],
    [failing(403, "Content violates usage guidelines. Failed check: SAFETY_CHECK_TYPE_BIO"), { stop: "refusal" }],
    [failing(403, "Access to the chat endpoint is denied"), { fault: "auth" }],
    [failing(403, { code: 403, message: "Flagged.", metadata: { reasons: ["violence"] } }), { stop: "refusal" }],
    [failing(403, { message: "a/b requires moderation on C. Your input was flagged." }), { stop: "refusal" }],
    [failing(400, { message: llama }), { fault: "too-long" }],
    [failing(500, { message: `Engine protocol predict request returned 400: ${llama}` }), { fault: "too-long" }],
    [failing(200, `Engine protocol predict request returned 400: ${llama}`), { fault: "too-long" }],
    [failing(400, "Trying to keep the first 9 tokens when context the overflows."), { fault: "too-long" }],
    [failing(400, { message: "Provider returned error", metadata: { raw: llama } }), { fault: "too-long" }],
    [failing(400, { message: `Bad input: ${llama}` }), { fault: "bad-request" }],
    [{ status: 400, body: { message: "Input is too long for requested model." } }, { fault: "too-long" }],
    [{ status: 400, body: { object: "error", message: "Prompt contains 9 tokens, too large" } }, { fault: "too-long" }],
    [
      failing(413, {
        code: "rate_limit_exceeded",
        message: "Request too large for model `x`: Limit 6000, Requested 6294",
      }),
      { fault: "too-long", message: expect.stringContaining("tokens a minute") },
    ],
    [failing(413, { code: "rate_limit_exceeded", message: "Rate limit reached" }), { fault: "rate-limit" }],
    [failing(400, { code: "tool_use_failed" }), { fault: "malformed" }],
    [gemini({ retryDelay: "7.5s" }), { fault: "rate-limit", retryAfterMs: 7_500 }],
    [
      gemini({ violations: [{ quotaId: "GenerateRequestsPerDayPerProject" }] }, { retryDelay: "7s" }),
      { fault: "quota" },
    ],
    [finishing("function_call_filter: MALFORMED_FUNCTION_CALL"), { fault: "malformed" }],
    [finishing("model_length"), { stop: "length" }],
    [failing(400, {}, { "x-should-retry": "true" }), { fault: "server" }],
  ])("%j reads as %j", async (step, expected) => {
    expect(await outcome(step)).toMatchObject(expected);
  });

  test("a call isn't retried when the provider says not to", async () => {
    const { model, requests } = await setUp("anthropic", "x", { status: 500, headers: { "x-should-retry": "false" } });
    await expect(withRetries(model, fakeClock(), () => true).complete(ask())).rejects.toMatchObject({
      fault: "server",
    });
    expect(requests).toHaveLength(1);
  });

  test("Claude's refusal keeps its category", async () => {
    const { model } = await setUp("anthropic", "x", { stop: "refusal", category: "bio" });
    expect(await model.complete(ask())).toMatchObject({ stop: "refusal", refusalCategory: "bio" });
  });
});

describe("a dialect that no table knows", () => {
  /** The mock's rules go by the name that is sent, and `models` hides that name from the adapter. */
  const hidden = (profile, name) => setUp(profile, name, "no", { models: { [name]: "unknown" } });

  test.each([
    ["openai-compatible", "gpt-5-mini", GUARD, 3],
    ["openai", "o3", GUARD, 2],
    ["ollama", "vllm-0.15", GUARD, 2],
    ["vllm", "vllm-0.15", GUARD, 1],
    ["anthropic-compatible", "claude-haiku-4-5", GUARD, 2],
    ["openai", "mistral-small", {}, 2],
    ["openai", "gpt-6-astra", { tools: [READ_FILE] }, 2],
    ["openai", "gpt-5.4-pro", {}, 2],
  ])("%s learns what %s takes, once", async (profile, name, more, calls) => {
    const { model, requests } = await hidden(profile, name);
    expect(await model.complete(ask("hi", more))).toMatchObject({ text: "no", usage: { calls: 1 } });
    await model.complete(ask("hi", more));
    expect(requests).toHaveLength(calls + 1);
  });

  test("calls that are rejected together all recover", async () => {
    const { model } = await hidden("openai-compatible", "gpt-5-mini");
    const replies = await Promise.all(Array.from({ length: 8 }, () => model.complete(ask("hi", GUARD))));
    expect(replies.map(({ text }) => text)).toEqual(Array(8).fill("no"));
  });

  test("a value out of range is an error, and a change that didn't help is forgotten", async () => {
    const rejecting = (message) => ({ status: 400, error: { message } });
    const script = [
      rejecting("temperature must be 1 at most"),
      rejecting("temperature: unknown"),
      rejecting("no"),
      "ok",
    ];
    const { model, requests } = await setUp("openai-compatible", "x", script);
    await expect(model.complete(ask("hi", { temperature: 2 }))).rejects.toThrow(/`temperature`.*`models`/);
    await expect(model.complete(ask("hi", { temperature: 1 }))).rejects.toThrow(/rejected the request/);
    await model.complete(ask("hi", { temperature: 1 }));
    expect(requests.map(({ body }) => body.temperature)).toEqual([2, 1, undefined, 1]);
  });
});

describe("tools", () => {
  test.each([
    ["gpt-6-astra", {}, "/responses", undefined],
    ["gpt-6-sol", {}, "/responses", undefined],
    ["gpt-6-sol", { api: "chat" }, "/chat/completions", "none"],
  ])("%s with %j takes them at %s", async (name, config, path, effort) => {
    const { model, requests } = await setUp("openai", name, "ok", config);
    await model.complete(ask("hi", { tools: [READ_FILE] }));
    expect(requests.map(({ path, body }) => [path, body.store, body.reasoning_effort])).toEqual([
      [path, false, effort],
    ]);
  });

  const by = (kind, name) => ({
    type: "object",
    properties: { kind: { const: kind }, [name]: { type: "array" } },
    required: ["kind", name],
  });
  test.each(["anthropic/claude-haiku-5-5", "openai/gpt-4.1", "openai/gpt-6-astra"])(
    "%s gets one object for alternatives, and items for every list",
    async (id) => {
      const { model, requests } = await setUp(...id.split("/"));
      const inputSchema = {
        anyOf: [by("a", "ids"), { $ref: "#/$defs/b" }, { type: "null" }],
        $defs: { b: by("b", "names") },
      };
      await model.complete(ask("hi", { tools: [{ name: "find", inputSchema }] }));
      const [tool] = requests[0].body.tools;
      expect(tool.input_schema ?? (tool.function ?? tool).parameters).toMatchObject({
        properties: { kind: { anyOf: [{ const: "a" }, { const: "b" }] }, ids: { items: {} }, names: { items: {} } },
        required: ["kind"],
      });
    },
  );

  test("a tool that cannot be offered is named", async () => {
    const { model } = await setUp("openai", "gpt-4.1", {
      status: 400,
      error: { param: "tools[1].function.parameters" },
    });
    const offer = (tools) => model.complete(ask("hi", { tools }));
    const many = Array.from({ length: 130 }, (_, n) => ({ name: `t${n}`, inputSchema: {} }));
    await expect(offer([{ name: "list", inputSchema: { type: "array" } }])).rejects.toThrow(/tool `list`/);
    await expect(offer(many)).rejects.toThrow(/128 tools.*`t128`/);
    await expect(offer(many.slice(0, 2))).rejects.toThrow(/tool `t1`/);
  });

  test("Mistral gets the call ids and the order of roles that it wants", async () => {
    const { model } = await setUp("mistral", "mistral-small");
    const messages = [
      { role: "user", text: "Read." },
      { role: "assistant", text: "", toolCalls: [{ id: "toolu_01", name: "read", args: {} }] },
      { role: "tool", results: [{ callId: "toolu_01", content: "x" }] },
      { role: "user", text: "Go on." },
    ];
    expect((await model.complete(ask("", { messages }))).text).toBe("ok");
  });
});

describe("thinking with no opening tag", () => {
  const QUOTING = "A reply ends its thinking with\n</think>\non a line.";
  test.each([
    ["anthropic", "claude-haiku-5-5", { reasoning: "off" }, QUOTING],
    ["openai", "gpt-4.1", {}, QUOTING],
    ["ollama", "llama3.2", {}, QUOTING],
    ["ollama", "llama3.2", GUARD, "on a line."],
    ["vllm", "DeepSeek-R1-Distill-Llama-8B", {}, "on a line."],
  ])("%s/%s, asked with %j", async (profile, name, more, text) => {
    expect((await (await setUp(profile, name, QUOTING)).model.complete(ask("hi", more))).text).toBe(text);
  });

  test("a cap that it uses up grows", async () => {
    const { model } = await setUp("vllm", "x", ({ body }) =>
      body.max_tokens > 600 ? "Hm.\n</think>\n{}" : { text: "Let me see", stop: "length" },
    );
    expect((await model.complete(ask("hi", { ...GUARD, outputSchema: VERDICT }))).text).toBe("{}");
    expect(await model.complete(ask("hi", GUARD))).toMatchObject({ text: "{}", usage: { calls: 1 } });
  });
});

describe("a prompt that the server cut", () => {
  const page = (words) => ask("word ".repeat(words));
  test.each([9_000, 4_200])("%i words read as 4,096 tokens are too long", async (words) => {
    const { model } = await setUp("ollama", "x", { text: "ok", inputTokens: 4_096 });
    await expect(model.complete(page(words))).rejects.toMatchObject({ fault: "too-long" });
  });

  test("one that comes to 4,096 tokens by chance is answered", async () => {
    const { model } = await setUp("ollama", "x", [
      { text: "ok", inputTokens: 4_096 },
      { text: "", inputTokens: 4_192 },
    ]);
    expect(await model.complete(page(4_000))).toMatchObject({ text: "ok", usage: { calls: 2 } });
  });
});

describe("cost", () => {
  test("an agent's history is marked for caching from its second step, and a route's made-up call never is", async () => {
    const { model, requests } = await setUp("anthropic", "claude-haiku-5-5", {
      thinking: "",
      toolCalls: [{ name: "files_read" }],
    });
    const request = ask("hi", { tools: [READ_FILE] });
    const reply = await model.complete(request);
    const results = { role: "tool", results: [{ callId: reply.toolCalls[0].id, content: "x" }] };
    for (const native of [reply.native, undefined]) {
      await model.complete({
        ...request,
        messages: [...request.messages, { role: "assistant", ...reply, native }, results],
      });
    }
    expect(requests.map(({ body }) => body.cache_control?.type)).toEqual([undefined, "ephemeral", undefined]);
  });

  test.each([
    [
      "openai",
      "gpt-6-sol",
      { prompt_tokens: 1e5, prompt_tokens_details: { cached_tokens: 5e4, cache_write_tokens: 4e4 } },
      0.13,
    ],
    ["openai", "gpt-5.6-luna", { prompt_tokens: 1e6 }, 0.4],
    ["openrouter", "a/b", { prompt_tokens: 10, cost: 0.5 }, 0.5],
  ])("%s/%s with %j costs $%f", async (profile, name, usage, cost) => {
    const { url } = await mockProvider({ body: { choices: [{ message: { content: "ok" } }], usage } }, { key: null });
    const models = createModels({
      providers: { mine: { profile, base_url: url, api_key_env: "KEY" } },
      env: { KEY: "k" },
    });
    expect((await models(`mine/${name}`).complete(ask())).usage.costUsd).toBeCloseTo(cost, 9);
  });
});
