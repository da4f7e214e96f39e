import { fieldsOf, fromPlainJson, isRecord, toPlainJson } from "../../base/json.js";
import { type Adapter, type Answer, type Collector, type Fields, type Target, tokenCount } from "../adapter.js";
import type { OnText, ToolCall } from "../model.js";
import { ModelError } from "../model-error.js";
import { notTheApi } from "../read-failure.js";
import { cacheAdviser, messagesRequest } from "./messages-request.js";

export function messagesAdapter(): Adapter {
  const shouldCache = cacheAdviser();
  return {
    path: "/v1/messages",
    write: (target, request, isStreamed) => ({
      ...messagesRequest(target, request, shouldCache),
      stream: isStreamed || undefined,
    }),
    read: readMessagesReply,
    collect: collectMessage,
  };
}

/** The field of a block that each kind of delta adds to. */
const GROWING_FIELDS = ["text", "thinking", "signature", "partial_json"];

function collectMessage(onText: OnText): Collector {
  const message: Fields = {};
  const blocks = new Map<unknown, Fields>();
  return {
    add({ type, index, content_block, message: start, delta, usage }) {
      const block = blocks.get(index);
      const change = fieldsOf(delta);
      if (type === "message_start") Object.assign(message, start);
      if (type === "content_block_start") {
        const { type: kind, text } = fieldsOf(content_block);
        blocks.set(index, fieldsOf(content_block));
        if (kind === "text" && typeof text === "string") onText(text);
      }
      if (type === "content_block_delta" && block) {
        const field = GROWING_FIELDS.find((name) => typeof change[name] === "string");
        if (field) block[field] = `${block[field] ?? ""}${change[field]}`;
        if (field === "text") onText(String(change.text));
      }
      if (type === "message_delta") {
        const counted = Object.entries(fieldsOf(usage)).filter(([, count]) => count !== null);
        Object.assign(message, change, { usage: { ...fieldsOf(message.usage), ...Object.fromEntries(counted) } });
      }
    },
    end() {
      if (!message.stop_reason) return undefined;
      const content = [...blocks.values()].map(({ partial_json: json, ...block }) =>
        json ? { ...block, input: fromPlainJson(json) } : block,
      );
      return { ...message, content };
    },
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

function readMessagesReply(target: Target, body: unknown): Answer {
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
  const { category } = fieldsOf(body.stop_details);
  const usage = isRecord(body.usage) ? body.usage : {};
  const cacheRead = tokenCount(usage.cache_read_input_tokens);
  const cacheWrite = tokenCount(usage.cache_creation_input_tokens);
  return {
    text: blocks.map(({ type, text }) => (type === "text" && typeof text === "string" ? text : "")).join(""),
    toolCalls,
    stop: stop === "end" && toolCalls.length > 0 ? "tool_calls" : stop,
    refusalCategory: stop === "refusal" && /^[a-z_]{1,32}$/.test(String(category ?? "")) ? String(category) : undefined,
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
