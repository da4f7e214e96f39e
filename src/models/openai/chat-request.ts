import { digest } from "../../base/digest.js";
import { isRecord, type JsonSchema, stringifyJson } from "../../base/json.js";
import { describeSchema, type Fields, type Target } from "../adapter.js";
import type { Message, ModelRequest } from "../model.js";
import { reduceSchema } from "../reduce-schema.js";

/** The body of a chat completions call. */
export function chatRequest(target: Target, request: ModelRequest, isStreamed: boolean): Fields {
  const { model, endpoint, traits } = target;
  const { system, format, functions } = openAiParts(target, request);
  // Where `api: chat` keeps such a model on this API, it takes tools only without thinking.
  const isThinkingOff = request.reasoning === "off" || (traits.needsResponses && functions);
  const least = isThinkingOff ? traits.leastThinking : undefined;
  const isMistral = endpoint.profileName === "mistral";
  const messages = (isMistral ? forMistral(request.messages) : request.messages).flatMap(chatMessages);
  const isOpenAi = (endpoint.profile.vendor ?? endpoint.profileName) === "openai" || isOpenAiHost(endpoint.baseUrl);
  const body: Fields = {
    model,
    messages: [...(system ? [{ role: "system", content: system }] : []), ...messages],
    [traits.capField ?? endpoint.profile.capField]: request.maxOutputTokens,
    temperature: request.temperature,
    top_p: request.topP,
    reasoning_effort: least?.effort,
    thinking: least?.thinking,
    chat_template_kwargs: least?.templateArguments,
    tools: functions?.map((declared) => ({ type: "function", function: declared })),
    response_format: format,
    // Left out, it can mean that OpenAI keeps the prompt.
    store: isOpenAi ? false : undefined,
    stream: isStreamed || undefined,
    stream_options: isStreamed && !isMistral ? { include_usage: true } : undefined,
  };
  for (const field of traits.rejectedFields ?? []) {
    if (field !== "store" || !isOpenAiHost(endpoint.baseUrl)) body[field] = undefined;
  }
  return body;
}

const isOpenAiHost = ({ hostname }: URL) => /\.openai(?:\.azure)?\.com$/.test(hostname);

/** What chat completions and the Responses API say in the same way. */
export function openAiParts({ endpoint }: Target, { system, outputSchema, tools = [] }: ModelRequest) {
  const format = outputSchema && responseFormat(endpoint.profile.structuredOutput, outputSchema, tools.length > 0);
  const functions = tools.map(({ name, description, inputSchema }) => ({
    name,
    description,
    parameters: { properties: {}, ...inputSchema },
  }));
  return {
    system: outputSchema && format?.type !== "json_schema" ? describeSchema(system, outputSchema) : system,
    format,
    functions: functions.length > 0 ? functions : undefined,
  };
}

/** Mistral takes only call ids of nine letters and digits, and no user's message straight after a tool's. */
function forMistral(messages: Message[]): Message[] {
  const wireId = (id: string) => (/^[a-zA-Z0-9]{9}$/.test(id) ? id : digest(id).slice(0, 9));
  return messages.flatMap((message, index): Message[] => {
    if (message.role === "tool") {
      return [{ ...message, results: message.results.map((result) => ({ ...result, callId: wireId(result.callId) })) }];
    }
    if (message.role === "assistant") {
      return [
        {
          ...message,
          native: undefined,
          toolCalls: message.toolCalls.map((call) => ({ ...call, id: wireId(call.id) })),
        },
      ];
    }
    return messages[index - 1]?.role === "tool"
      ? [{ role: "assistant", text: "Noted.", toolCalls: [] }, message]
      : [message];
  });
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
  // A list is the native turn of the Responses API.
  if (isRecord(message.native)) return [message.native];
  if (message.toolCalls.length === 0) return [{ role: "assistant", content: message.text }];
  const calls = message.toolCalls.map(({ id, name, args }) => ({
    id,
    type: "function",
    function: { name, arguments: stringifyJson(isRecord(args) ? args : {}) },
  }));
  return [{ role: "assistant", content: message.text || null, tool_calls: calls }];
}
