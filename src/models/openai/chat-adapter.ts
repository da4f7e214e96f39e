import { randomUUID } from "node:crypto";
import { fieldsOf, isRecord, parseExactJson, stringifyJson } from "../../base/json.js";
import {
  type Adapter,
  type Answer,
  type Collector,
  type Fields,
  type OnPiece,
  type Target,
  type Tokens,
  tokenCount,
} from "../adapter.js";
import type { ToolCall } from "../model.js";
import { ModelError } from "../model-error.js";
import { notTheApi } from "../read-failure.js";
import { chatRequest } from "./chat-request.js";

export const CHAT_ADAPTER: Adapter = {
  path: "/chat/completions",
  write: chatRequest,
  read: readChatReply,
  collect: collectChat,
};

const GROWING_FIELDS = ["refusal", "reasoning", "reasoning_content", "arguments"];

/** Adds a delta to what has come so far. Fields that we don't know are kept, since a vendor may want them back. */
function grow(whole: Fields, delta: Fields): Fields {
  const changes = Object.entries(delta).flatMap(([name, value]) => {
    const before = whole[name];
    if (value === null || (value === "" && before)) return [];
    if (GROWING_FIELDS.includes(name) && typeof before === "string") return [[name, before + value]];
    if (Array.isArray(before)) return [[name, before.concat(value)]];
    return [[name, isRecord(before) && isRecord(value) ? grow(before, value) : value]];
  });
  return { ...whole, ...Object.fromEntries(changes) };
}

function collectChat(onText: OnPiece): Collector {
  let message: Fields = {};
  let text = "";
  let finish: unknown;
  let usage: unknown;
  const calls: Fields[] = [];
  return {
    add(event) {
      usage = event.usage ?? usage;
      const choice = firstChoice(event);
      const { content, tool_calls: callDeltas, ...delta } = fieldsOf(choice.delta);
      finish = choice.finish_reason || finish;
      message = grow(message, delta);
      for (const call of Array.isArray(callDeltas) ? callDeltas.map(fieldsOf) : []) {
        // Gemini gives every call the same index, or none, so a new id also starts a new call.
        const at = calls.findLastIndex(({ index, id }) => index === call.index && (!call.id || id === call.id));
        if (at < 0) calls.push(call);
        else calls[at] = grow(fieldsOf(calls[at]), call);
      }
      const piece = textOf(partsOf(content));
      text += piece;
      onText(piece, Boolean(message.reasoning_content || message.reasoning));
    },
    end() {
      const tool_calls = calls.map(({ index: _index, ...call }) => call);
      return (
        finish && { choices: [{ message: { ...message, content: text, tool_calls }, finish_reason: finish }], usage }
      );
    },
  };
}

const firstChoice = ({ choices }: Fields) => fieldsOf(Array.isArray(choices) ? choices[0] : undefined);
const partsOf = (content: unknown) =>
  Array.isArray(content) ? content.map(fieldsOf) : [{ type: "text", text: content }];
const textOf = (parts: Fields[]) =>
  parts.map(({ type, text }) => (type === "text" && typeof text === "string" ? text : "")).join("");

const BROKEN_OFF = ["error", "abort", "insufficient_system_resource", "content_filter_error"];
/** Mistral says `model_length` when the answer ran into the end of the context. */
const CUT = ["length", "model_length"];

function readChatReply(target: Target, body: unknown): Answer {
  const usage = fieldsOf(fieldsOf(body).usage);
  const choice = firstChoice(fieldsOf(body));
  const finish = String(choice.finish_reason);
  if (BROKEN_OFF.includes(finish)) {
    throw new ModelError("server", `${target.id} broke off its answer (${finish}). Try again later.`);
  }
  if (/malformed_function_call$/i.test(finish)) {
    throw new ModelError("malformed", `${target.id} wrote a tool call that its provider could not read. Try again.`);
  }
  const isCut = CUT.includes(finish);
  // Gemini adds a reason after a colon, and leaves the message out.
  const isFiltered = /^content_filter(?::|$)/.test(finish);
  if (!isRecord(choice.message) && !isFiltered && !isCut) throw notTheApi(target);

  const message = fieldsOf(choice.message);
  const content = message.content ?? "";
  if (typeof content !== "string" && !Array.isArray(content)) throw notTheApi(target);
  const parts = partsOf(content);
  const { toolCalls, nativeCalls } = readToolCalls(target, message.tool_calls);

  const isRefusal = isFiltered || Boolean(message.refusal) || parts.some(({ type }) => type === "refusal");
  return {
    text: textOf(parts),
    toolCalls,
    stop: isRefusal ? "refusal" : isCut ? "length" : toolCalls.length > 0 ? "tool_calls" : "end",
    // Kept whole: DeepSeek wants its `reasoning_content` back, and Gemini its thought signatures.
    native: Object.assign(
      message,
      { role: "assistant" },
      toolCalls.length > 0 ? { tool_calls: nativeCalls } : { content, tool_calls: undefined },
    ),
    tokens: {
      ...readTokens(usage),
      costUsd: target.endpoint.profileName === "openrouter" && typeof usage.cost === "number" ? usage.cost : undefined,
    },
    thought:
      Boolean(message.reasoning_content || message.reasoning) ||
      parts.some(({ type }) => type === "thinking" || type === "reasoning") ||
      tokenCount(fieldsOf(usage.completion_tokens_details).reasoning_tokens) > 0,
  };
}

export function readToolCalls(target: Target, listed: unknown): { toolCalls: ToolCall[]; nativeCalls: Fields[] } {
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

export function readTokens(usage: Fields): Tokens {
  const input = tokenCount(usage.prompt_tokens);
  return {
    input,
    // Gemini and xAI bill thinking, but count it only in the total.
    output: Math.max(tokenCount(usage.completion_tokens), tokenCount(usage.total_tokens) - input),
    cacheRead: Math.min(input, tokenCount(fieldsOf(usage.prompt_tokens_details).cached_tokens)),
    cacheWrite: Math.min(input, tokenCount(fieldsOf(usage.prompt_tokens_details).cache_write_tokens)),
  };
}
