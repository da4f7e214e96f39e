// OpenAI's Responses API, on which its newer models take tools. Nothing is stored there: each call sends its history.
import { fieldsOf, isRecord, stringifyJson } from "../../base/json.js";
import type { Adapter, Answer, Collector, Fields, Target } from "../adapter.js";
import type { Message, ModelRequest, OnText } from "../model.js";
import { notTheApi } from "../read-failure.js";
import { readTokens, readToolCalls } from "./chat-adapter.js";
import { openAiParts } from "./chat-request.js";

export const RESPONSES_ADAPTER: Adapter = {
  path: "/responses",
  write: responsesRequest,
  read: readResponse,
  collect: collectResponse,
};

const SMALLEST_CAP = 16;

function responsesRequest(target: Target, request: ModelRequest, isStreamed: boolean): Fields {
  const { model, traits } = target;
  const { system, format, functions } = openAiParts(target, request);
  const effort = request.reasoning === "off" ? traits.leastThinking?.effort : undefined;
  return {
    model,
    // JSON mode looks for the word "JSON" in the input alone, so the system prompt goes there.
    input: [...(system ? [{ role: "system", content: system }] : []), ...request.messages.flatMap(inputItems)],
    max_output_tokens: Math.max(SMALLEST_CAP, request.maxOutputTokens),
    temperature: request.temperature,
    top_p: request.topP,
    reasoning: effort && { effort },
    // Left out, `strict` makes the model fill every optional argument.
    tools: functions?.map((declared) => ({ type: "function", ...declared, strict: false })),
    text: format && { format: { type: format.type, ...format.json_schema } },
    store: false,
    include: traits.thinks === "no" ? undefined : ["reasoning.encrypted_content"],
    stream: isStreamed || undefined,
  };
}

function inputItems(message: Message): unknown[] {
  if (message.role === "user") return [{ role: "user", content: message.text }];
  if (message.role === "tool") {
    return message.results.map(({ callId, content }) => ({
      type: "function_call_output",
      call_id: callId,
      output: content,
    }));
  }
  if (Array.isArray(message.native)) return message.native;
  const calls = message.toolCalls.map(({ id, name, args }) => ({
    type: "function_call",
    call_id: id,
    name,
    arguments: stringifyJson(fieldsOf(args)),
  }));
  return message.text ? [{ role: "assistant", content: message.text }, ...calls] : calls;
}

function collectResponse(onText: OnText): Collector {
  let whole: unknown;
  return {
    add({ type, delta, response }) {
      if (type === "response.output_text.delta" && typeof delta === "string") onText(delta);
      if (/^response\.(?:completed|incomplete|failed)$/.test(String(type))) whole = response;
    },
    end: () => whole,
  };
}

function readResponse(target: Target, body: unknown): Answer {
  if (!isRecord(body) || !Array.isArray(body.output)) throw notTheApi(target);
  const { status = "completed" } = body;
  if (status !== "completed" && status !== "incomplete") throw notTheApi(target);

  const items = body.output.map(fieldsOf);
  const ofType = (wanted: string) => items.filter(({ type }) => type === wanted);
  const parts = ofType("message").flatMap(({ content }) => (Array.isArray(content) ? content.map(fieldsOf) : []));
  const written = ofType("function_call");
  const { toolCalls } = readToolCalls(
    target,
    written.map((call) => ({ id: call.call_id, function: call })),
  );
  const isFiltered = fieldsOf(body.incomplete_details).reason === "content_filter";
  const isRefusal = isFiltered || parts.some(({ type }) => type === "refusal");
  const thoughts = ofType("reasoning");
  // Thinking that came without its content could be found only in storage. Broken calls are rejected in a history.
  const isReplayable =
    thoughts.every((thought) => thought.encrypted_content) &&
    toolCalls.every(({ id, args }, index) => isRecord(args) && id === written[index]?.call_id);
  const { input_tokens, input_tokens_details, output_tokens } = fieldsOf(body.usage);
  return {
    text: parts.map(({ type, text }) => (type === "output_text" && typeof text === "string" ? text : "")).join(""),
    toolCalls,
    stop: isRefusal ? "refusal" : status === "incomplete" ? "length" : toolCalls.length > 0 ? "tool_calls" : "end",
    native: isReplayable ? items : undefined,
    tokens: readTokens({
      prompt_tokens: input_tokens,
      prompt_tokens_details: input_tokens_details,
      completion_tokens: output_tokens,
    }),
    thought: thoughts.length > 0,
  };
}
