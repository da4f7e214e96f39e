import { BaseAnthropic } from "@anthropic-ai/sdk/client";
import { isRecord, parseJson } from "../../base/json.js";
import { type Adapter, type Answer, filteredAnswer, type Target, tokenCount } from "../adapter.js";
import { createPost } from "../create-post.js";
import type { ToolCall } from "../model.js";
import { ModelError } from "../model-error.js";
import { notTheApi, throwUnlessFiltered } from "../read-failure.js";
import type { Endpoint } from "../resolve-endpoint.js";
import { cacheAdviser, messagesRequest } from "./messages-request.js";

/**
 * Calls the Messages API. The SDK builds each request, with its version and credentials, and the transport that both
 * adapters share sends it. The SDK's own sending retries, follows redirects, logs, and quotes bodies in its errors.
 */
export async function messagesAdapter(target: Target): Promise<Adapter> {
  const { baseUrl, key } = target.endpoint;
  const path = baseUrl.pathname.replace(/\/(?:v1\/?)?$|$/, "/v1/messages");
  const post = await createPost(target.endpoint, path);
  const client = new BaseAnthropic({
    // Given no key, the SDK would look for other credentials on this machine.
    apiKey: key ?? "none",
    baseURL: baseUrl.origin,
    openTelemetry: false,
    logLevel: "off",
  });
  const shouldCache = cacheAdviser();

  return async (request, signal) => {
    const { req } = await client.buildRequest({
      method: "post",
      path,
      body: messagesRequest(target, request, shouldCache),
    });
    const reply = await post(headersFor(target.endpoint, req.headers), String(req.body), signal);
    const body = parseJson(reply.text);
    if (reply.status < 300) return readMessagesReply(target, body);
    throwUnlessFiltered(target, reply.status, reply.headers, body);
    return filteredAnswer();
  };
}

function headersFor({ provider, key }: Endpoint, built: Headers): Record<string, string> {
  // These describe this machine, and the API has no need of them.
  if (provider === "anthropic")
    return Object.fromEntries([...built].filter(([name]) => !name.startsWith("x-stainless-")));
  // The SDK adds ANTHROPIC_CUSTOM_HEADERS, which may hold credentials that aren't for this endpoint.
  return {
    "anthropic-version": built.get("anthropic-version") ?? "",
    "content-type": "application/json",
    "user-agent": "modelrig",
    ...(key && { authorization: `Bearer ${key}` }),
  };
}

const STOPS = new Map<unknown, Answer["stop"]>([
  // Servers that imitate the API may leave the field out. `null`, though, is an answer that hasn't ended.
  [undefined, "end"],
  ["end_turn", "end"],
  ["stop_sequence", "end"],
  ["tool_use", "end"],
  ["max_tokens", "length"],
  ["model_context_window_exceeded", "length"],
  ["refusal", "refusal"],
]);

export function readMessagesReply(target: Target, body: unknown): Answer {
  if (!isRecord(body) || !Array.isArray(body.content)) throw notTheApi(target);
  const stop = STOPS.get(body.stop_reason);
  // Such as `schema_enforcement_failed` or `pause_turn`: what came with them is no answer.
  if (!stop) throw new ModelError("malformed", `${target.id} stopped before it had a usable answer. Try again.`);

  const blocks = body.content.filter(isRecord);
  const toolCalls = blocks
    .filter(({ type }) => type === "tool_use")
    .map(({ id, name, input }): ToolCall => {
      if (typeof id !== "string" || typeof name !== "string") throw notTheApi(target);
      return { id, name, args: input ?? {} };
    });
  const usage = isRecord(body.usage) ? body.usage : {};
  const cacheRead = tokenCount(usage.cache_read_input_tokens);
  const cacheWrite = tokenCount(usage.cache_creation_input_tokens);
  return {
    text: blocks.map(({ type, text }) => (type === "text" && typeof text === "string" ? text : "")).join(""),
    toolCalls,
    stop: stop === "end" && toolCalls.length > 0 ? "tool_calls" : stop,
    // Empty thinking blocks must go back too; an empty text block may not.
    native: blocks.filter(({ type, text }) => type !== "text" || text !== ""),
    tokens: {
      input: tokenCount(usage.input_tokens) + cacheRead + cacheWrite,
      output: tokenCount(usage.output_tokens),
      cacheRead,
      cacheWrite,
    },
    thought: blocks.some(({ type }) => type === "thinking" || type === "redacted_thinking"),
  };
}
