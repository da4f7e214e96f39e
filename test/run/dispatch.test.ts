import { Readable } from "node:stream";
import { inspect } from "node:util";
import { expect, test } from "vitest";
import { ModelrigError } from "../../src/base/errors.js";
import { fakeClock } from "../support/fake-clock.js";
import { mockProvider } from "../support/mock-provider.js";
import { demoRoute, tryRoute } from "../support/route-project.js";
import { scriptedModel } from "../support/scripted-model.js";

const given = { input: { doc: "page" } };
const schema = { type: "object", properties: { n: { type: "number", minimum: 1 } }, required: ["n"] };
const candidates = ["a", "b"].map((model) => ({ provider: "openai", model }));

/** Runs on two candidates while a fake clock runs on. */
async function onTwo(keys, a, b, input = given) {
  const clock = fakeClock();
  const models = { "openai/a": scriptedModel(a, { id: "a", clock }), "openai/b": scriptedModel(b, { id: "b", clock }) };
  const running = tryRoute(demoRoute({ candidates, ...keys }), input, "", { models: (id) => models[id], clock });
  await clock.advance(600_000);
  const ending = await running;
  const { meta } = ending.result ?? ending.error;
  return { ...ending, meta, models, tried: meta.attempts.map(({ model, outcome }) => `${model} ${outcome}`) };
}

test("each class of failure has its own budget, and then the next candidate is tried", async () => {
  const policy = { timeout_ms: 1_000, retries: { network: 1, capacity_shed: 1, timeout: 1 } };
  const faults = [{ fault: "network" }, { fault: "rate-limit" }, { hang: true }, { fault: "server" }];
  const { result, tried, logged } = await onTwo({ policy }, faults, [{ fault: "network" }, "From b."]);
  expect(tried).toEqual(["a network", "a rate-limit", "a timeout", "a server", "b network", "b ok"]);
  expect(result).toMatchObject({ output: "From b.", meta: { model: "b", usage: { calls: 1 } } });
  expect(logged).toEqual([{ level: "warn", code: "route-fallback", model: "a", cause: "server", route: "demo" }]);
});

test("a retry waits as long as the server asks, and a long wait moves on instead", async () => {
  const short = await onTwo({}, [{ fault: "rate-limit", retryAfterMs: 3_000 }, "ok"], "");
  expect(short.meta.latency_ms).toBe(3_000);
  const long = await onTwo({}, { fault: "rate-limit", retryAfterMs: 3_600_000 }, "ok");
  expect(long.tried).toEqual(["a rate-limit", "b ok"]);
});

test.each([
  [{ fault: "server" }, { hang: true }, "provider_unavailable"],
  [{ fault: "server" }, { fault: "auth" }, "misconfigured"],
  [{ fault: "too-long" }, { fault: "network" }, "too_long"],
  [{ stop: "refusal" }, { fault: "server" }, "refusal"],
  [{ text: " " }, { fault: "server" }, "schema_invalid"],
])("%j then %j fails as %s, and is stored", async (a, b, kind) => {
  const { error, rows } = await onTwo({}, a, b);
  expect(error).toBeInstanceOf(ModelrigError);
  expect([error.kind, rows.length, rows[0].outcome]).toEqual([kind, 1, kind]);
  expect(error.message.split("\n")).toHaveLength(2);
});

test("a route that requires zero retention falls back to no other candidate", async () => {
  const keys = { require: ["zero_retention"], candidates: [candidates[0], { ...candidates[1], zero_retention: true }] };
  const { models, error } = await onTwo(keys, "ok", { fault: "auth" });
  expect([models["openai/a"].requests, error.code]).toEqual([[], "model/auth"]);
});

test("an answer is checked against the whole schema, retried, and paid for", async () => {
  const route = demoRoute({ schema, policy: { retries: { content_invalid: 2 } } });
  const { result } = await tryRoute(route, given, ["Sure!", { json: { n: 0 } }, '```json\n{"n": 2}\n```']);
  expect(result).toMatchObject({ output: { n: 2 }, meta: { usage: { calls: 3 } } });
});

test("a non-conforming answer is reachable only by asking for it", async () => {
  const strict = { ...schema, additionalProperties: false };
  const { error } = await tryRoute(demoRoute({ schema: strict }), given, '{"Mira Holt":"536-22-8145"}');
  expect(error).toMatchObject({ kind: "schema_invalid", meta: { usage: { calls: 1 } } });
  expect(error.rejectedOutput()).toContain("Mira Holt");
  expect(inspect(error, { depth: null, showHidden: true }) + JSON.stringify(error)).not.toMatch(/Mira|-8145/);
});

const REFUND = {
  name: "refund",
  description: "Refunds an order.",
  input_schema: { type: "object", properties: { id: { type: "integer" } }, required: ["id"] },
};

test.each([
  ["JSON", { schema }, { text: '{"n' }],
  ["free text", {}, { text: "Take warfarin 5 mg daily and do not" }],
  ["a number that still parses", { schema: { type: "number" } }, { text: "12" }],
  ["a list of calls", { tools: [REFUND] }, { toolCalls: [{ name: "refund", args: { id: 7 } }] }],
])("%s cut off by the token cap is a failure that names the cap", async (_name, keys, reply) => {
  const { error } = await tryRoute(demoRoute(keys), given, { ...reply, stop: "length" });
  expect(error).toMatchObject({ kind: "schema_invalid", message: expect.stringContaining("max_output_tokens") });
  expect(error.meta.truncated).toBe(true);
});

test.each([
  ["an undeclared tool", { name: "drop_db" }, "does not declare"],
  ["a missing argument", { name: "refund", args: {} }, "input_schema"],
  ["an argument of another type", { name: "refund", args: { id: "drop_db" } }, "input_schema"],
  ["arguments that are not JSON", { name: "refund", args: '{"id": drop_db' }, "input_schema"],
])("a call with %s does not conform, and is retried as such", async (_name, call, problem) => {
  const sound = { name: "refund", args: { id: 7 } };
  const reply = { text: "Done.", toolCalls: [sound, call] };
  const { error } = await tryRoute(demoRoute({ tools: [REFUND] }), given, reply);
  expect(error).toMatchObject({ kind: "schema_invalid", message: expect.stringContaining(problem) });
  expect(error.message).not.toContain("drop_db");
  const retrying = demoRoute({ tools: [REFUND], policy: { retries: { content_invalid: 1 } } });
  expect((await tryRoute(retrying, given, [reply, { toolCalls: [sound] }])).result.tool_calls).toMatchObject([sound]);
});

test("an answer nested without end is refused", async () => {
  const text = `${"[".repeat(50_000)}${"]".repeat(50_000)}`;
  const route = demoRoute({ schema: {}, screen: { mode: "enforce", output: { canary: true } } });
  expect((await tryRoute(route, given, text)).error.kind).toBe("schema_invalid");
});

test("tool calls are returned in place of an output, but never a call of the envelope", async () => {
  const toolCalls = [{ name: "read_untrusted_input" }, { name: "refund", args: { id: 7 } }];
  const { result } = await tryRoute(demoRoute({ schema, tools: [REFUND] }), given, { text: "Let me see.", toolCalls });
  expect(result).toMatchObject({ output: null, tool_calls: [{ name: "refund", args: { id: 7 } }] });
});

test("the schema and the sampling go to the provider natively", async () => {
  const mock = await mockProvider({ json: { n: 3 } });
  const route = demoRoute({ schema, policy: { sampling: { max_output_tokens: 77 } } });
  const { result } = await tryRoute(route, given, "", { models: () => mock.models("anthropic/claude-haiku-4-5") });
  expect(result.output).toEqual({ n: 3 });
  expect(mock.requests[0]).toMatchObject({ schema: { required: ["n"] }, body: { max_tokens: 77 } });
});

test("conditional blocks follow the candidate that serves", async () => {
  const system =
    "{{#if capability.structured_native}}native{{/if}}{{#unless capability.structured_native}}coached{{/unless}}";
  const keys = { system, variables: [], candidates: [candidates[0], { provider: "deepseek", model: "b" }] };
  const { requests } = await tryRoute(demoRoute(keys), {}, [{ fault: "auth" }, "ok"]);
  expect(requests.map((request) => request.system)).toEqual(["native", "coached"]);
});

test("an abort rejects with its reason, tries nothing more, and is stored", async () => {
  const abort = new AbortController();
  const script = () => abort.abort("stop") ?? "late";
  const { error, rows, requests } = await tryRoute(
    demoRoute({ candidates }),
    { ...given, signal: abort.signal },
    script,
  );
  expect([error, rows[0].outcome, requests.length]).toEqual(["stop", "interrupted", 1]);
});

test.each([
  [{}, "route/missing-variable", "`doc`"],
  [{ input: { docc: "x" } }, "route/undeclared-variable", "Did you mean `doc`?"],
  [{ input: { doc: "x", "mira@example.org": 1 } }, "route/undeclared-variable", "key number 2"],
  [{ doc: "x" }, "route/invalid-input", "under `input`"],
  [{ input: "x" }, "route/invalid-input", "object"],
  [{ input: { doc: Buffer.from("x") } }, "route/invalid-variable", "text"],
  [{ input: { doc: Readable.from(["x"]) } }, "route/invalid-variable", "text"],
  [{ input: { doc: Promise.resolve("x") } }, "route/invalid-variable", "text"],
  [{ ...given, toolResults: [new Map([["a", 1]])] }, "route/invalid-variable", "tool result"],
  [{ ...given, search: [{ url: "u", snippet: "s" }] }, "route/invalid-input", "Search result 1"],
  [{ ...given, search: Array(1_001).fill({ content: "" }) }, "route/too-large", "1000"],
  [{ ...given, runId: "for Mira Holt" }, "route/invalid-input", "run id"],
])("bad input %# is refused before anything happens", async (bad, code, words) => {
  const { error, requests, rows } = await tryRoute(demoRoute(), bad);
  expect([error.code, requests, rows]).toEqual([code, [], []]);
  expect(error.message).toContain(words);
});

test("captures hold what was sent, and never come from a phi or zero-retention route", async () => {
  const route = demoRoute({ capture: true, mask: { mode: "mask" } });
  const call = { input: { doc: "SSN 536-22-8145" }, search: [{ url: "u", title: "t", content: "mira@example.org" }] };
  const captureOf = async (each) => (await tryRoute(each, call)).rows[0].capture;
  expect(await captureOf(route)).toEqual({
    input: { doc: "SSN [SSN]" },
    search: [{ url: "u", title: "t", content: "[EMAIL]" }],
  });
  const retainsNothing = { require: { zeroRetention: true }, candidates: [{ id: "openai/a", zeroRetention: true }] };
  expect(await captureOf({ ...route, capture: false })).toBeUndefined();
  expect(await captureOf({ ...route, ...retainsNothing })).toBeUndefined();
  expect(await captureOf({ ...route, ...retainsNothing, classification: "phi" })).toBeUndefined();
});
