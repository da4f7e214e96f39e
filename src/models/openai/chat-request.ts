import { isRecord, type JsonSchema, stringifyJson } from "../../base/json.js";
import type { Target } from "../adapter.js";
import { describeSchema } from "../adapter.js";
import type { Message, ModelRequest } from "../model.js";
import { reduceSchema } from "../reduce-schema.js";

/** The body of a chat completions call. Fields left `undefined` aren't sent. */
export function chatRequest({ model, endpoint, traits }: Target, request: ModelRequest): object {
  const { outputSchema, tools = [] } = request;
  const format = outputSchema && responseFormat(endpoint.profile.structuredOutput, outputSchema, tools.length > 0);
  const system =
    outputSchema && format?.type !== "json_schema" ? describeSchema(request.system, outputSchema) : request.system;
  const least = request.reasoning === "off" ? traits.leastThinking : undefined;
  const functions = tools.map(({ name, description, inputSchema }) => ({
    type: "function",
    function: { name, description, parameters: { type: "object", properties: {}, ...inputSchema } },
  }));
  return {
    model,
    messages: [...(system ? [{ role: "system", content: system }] : []), ...request.messages.flatMap(chatMessages)],
    [endpoint.profile.capField]: request.maxOutputTokens,
    temperature: request.temperature,
    top_p: request.topP,
    reasoning_effort: least?.effort,
    thinking: least?.thinking,
    tools: functions.length > 0 ? functions : undefined,
    response_format: format,
  };
}

function responseFormat(
  support: Target["endpoint"]["profile"]["structuredOutput"],
  schema: JsonSchema,
  hasTools: boolean,
) {
  if (support === "strict") {
    const reduced = reduceSchema(schema);
    // The root must be an object. Strict mode would also make the model fill every optional property.
    if ((reduced?.schema ?? schema).type !== "object") return undefined;
    const strict = reduced?.optionalProperties === 0;
    return { type: "json_schema", json_schema: { name: "output", strict, schema: strict ? reduced.schema : schema } };
  }
  // Other servers hold the whole reply to the format, which leaves the model no way to call a tool.
  if (hasTools) return undefined;
  if (support === "json_schema") return { type: "json_schema", json_schema: { name: "output", schema } };
  return schema.type === "object" ? { type: "json_object" } : undefined;
}

function chatMessages(message: Message): unknown[] {
  if (message.role === "user") return [{ role: "user", content: message.text }];
  if (message.role === "tool") {
    return message.results.map(({ callId, content }) => ({ role: "tool", tool_call_id: callId, content }));
  }
  if (message.native) return [message.native];
  if (message.toolCalls.length === 0) return [{ role: "assistant", content: message.text }];
  const calls = message.toolCalls.map(({ id, name, args }) => ({
    id,
    type: "function",
    function: { name, arguments: stringifyJson(isRecord(args) ? args : {}) },
  }));
  return [{ role: "assistant", content: message.text || null, tool_calls: calls }];
}
