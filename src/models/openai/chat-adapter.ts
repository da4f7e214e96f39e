import { randomUUID } from "node:crypto";
import { fieldsOf, isRecord, parseExactJson, stringifyJson } from "../../base/json.js";
import { type Adapter, type Answer, type Target, type Tokens, tokenCount } from "../adapter.js";
import type { Post } from "../connection.js";
import type { ToolCall } from "../model.js";
import { ModelError } from "../model-error.js";
import { notTheApi, Rejection } from "../read-failure.js";
import { chatRequest } from "./chat-request.js";

/** Calls an OpenAI-compatible chat completions endpoint. */
export function chatAdapter(target: Target, post: Post): Adapter {
  return async (request, signal) => {
    const response = await post("/chat/completions", chatRequest(target, request), signal);
    const text = await response.text();
    const body = parseExactJson(text);
    const status = statusInBody(body);
    if (status !== undefined) throw new Rejection({ status, headers: response.headers }, text);
    return readChatReply(target, body);
  };
}

/** Gateways that have already sent 200 put the failure in the body. */
function statusInBody(body: unknown): number | undefined {
  if (!isRecord(body) || !isRecord(body.error)) return undefined;
  const { code } = body.error;
  return typeof code === "number" && code >= 400 && code < 600 ? code : 502;
}

type Fields = Record<string, unknown>;

export function readChatReply(target: Target, body: unknown): Answer {
  const { choices, usage } = fieldsOf(body);
  const choice = fieldsOf(Array.isArray(choices) ? choices[0] : undefined);
  const finish = String(choice.finish_reason);
  if (["error", "abort", "insufficient_system_resource", "content_filter_error"].includes(finish)) {
    throw new ModelError("server", `${target.id} broke off its answer (${finish}). Try again later.`);
  }
  // Gemini adds a reason after a colon, and leaves the message out.
  const isFiltered = /^content_filter(?::|$)/.test(finish);
  if (!isRecord(choice.message) && !isFiltered && finish !== "length") throw notTheApi(target);

  const message = fieldsOf(choice.message);
  const content = message.content ?? "";
  if (typeof content !== "string" && !Array.isArray(content)) throw notTheApi(target);
  const parts = typeof content === "string" ? [{ type: "text", text: content }] : content.map(fieldsOf);
  const text = parts.map((part) => (part.type === "text" && typeof part.text === "string" ? part.text : "")).join("");
  const { toolCalls, nativeCalls } = readToolCalls(target, message.tool_calls);

  const isRefusal = isFiltered || Boolean(message.refusal) || parts.some(({ type }) => type === "refusal");
  const isCut = finish === "length";
  return {
    text,
    toolCalls,
    stop: isRefusal ? "refusal" : isCut ? "length" : toolCalls.length > 0 ? "tool_calls" : "end",
    // Kept whole: DeepSeek wants its `reasoning_content` back, and Gemini its thought signatures.
    native: Object.assign(
      message,
      { role: "assistant" },
      toolCalls.length > 0 ? { tool_calls: nativeCalls } : { content, tool_calls: undefined },
    ),
    tokens: readTokens(fieldsOf(usage)),
    thought:
      Boolean(message.reasoning_content || message.reasoning) ||
      parts.some(({ type }) => type === "thinking" || type === "reasoning") ||
      tokenCount(fieldsOf(fieldsOf(usage).completion_tokens_details).reasoning_tokens) > 0,
  };
}

function readToolCalls(target: Target, listed: unknown): { toolCalls: ToolCall[]; nativeCalls: Fields[] } {
  const toolCalls: ToolCall[] = [];
  const nativeCalls: Fields[] = [];
  const ids = new Set<string>();
  for (const call of Array.isArray(listed) ? listed.map(fieldsOf) : []) {
    const { name, arguments: written } = fieldsOf(call.function);
    if (typeof name !== "string") throw notTheApi(target);
    // Some servers leave ids empty or repeat them, and results could then not be told apart.
    const id =
      typeof call.id === "string" && call.id && !ids.has(call.id) ? call.id : `call_${randomUUID().slice(-12)}`;
    ids.add(id);
    const text = typeof written === "string" ? written.trim() || "{}" : stringifyJson(written ?? {});
    const args = parseExactJson(text);
    toolCalls.push({ id, name, args: isRecord(args) ? args : text });
    // Servers reject a history that holds broken arguments, even their own.
    nativeCalls.push({ ...call, id, type: "function", function: { name, arguments: isRecord(args) ? text : "{}" } });
  }
  return { toolCalls, nativeCalls };
}

function readTokens(usage: Fields): Tokens {
  const input = tokenCount(usage.prompt_tokens);
  return {
    input,
    // Gemini and xAI bill thinking, but count it only in the total.
    output: Math.max(tokenCount(usage.completion_tokens), tokenCount(usage.total_tokens) - input),
    cacheRead: Math.min(input, tokenCount(fieldsOf(usage.prompt_tokens_details).cached_tokens)),
    cacheWrite: 0,
  };
}
