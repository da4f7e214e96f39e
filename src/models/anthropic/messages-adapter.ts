import { isRecord, parseExactJson, toPlainJson } from "../../base/json.js";
import { type Adapter, type Answer, type Target, tokenCount } from "../adapter.js";
import type { Post } from "../connection.js";
import type { ToolCall } from "../model.js";
import { ModelError } from "../model-error.js";
import { notTheApi } from "../read-failure.js";
import { cacheAdviser, messagesRequest } from "./messages-request.js";

/** Calls the Messages API. */
export function messagesAdapter(target: Target, post: Post): Adapter {
  const shouldCache = cacheAdviser();
  return async (request, signal) => {
    const response = await post("/v1/messages", messagesRequest(target, request, shouldCache), signal);
    return readMessagesReply(target, parseExactJson(await response.text()));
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
    native: blocks
      .filter(({ type, text }) => type !== "text" || text !== "")
      .map((block) => (block.type === "tool_use" ? { ...block, input: toPlainJson(block.input) } : block)),
    tokens: {
      input: tokenCount(usage.input_tokens) + cacheRead + cacheWrite,
      output: tokenCount(usage.output_tokens),
      cacheRead,
      cacheWrite,
    },
    thought: blocks.some(({ type }) => type === "thinking" || type === "redacted_thinking"),
  };
}
