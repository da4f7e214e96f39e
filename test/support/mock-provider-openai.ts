import { stringifyJson } from "../../src/base/json.js";
import type { MockRequest, MockStep, Wire } from "./mock-provider.js";
import { firstProblem, hasLoneSurrogate, isOpenObject, schemaNodes, textOf } from "./mock-provider-rules.js";

const textFrom = (messages: Wire[], isSystem: boolean) =>
  messages
    .filter(({ role }) => (role === "system") === isSystem)
    .map(({ content }) => textOf(content))
    .join("\n");

/** Chat completions. The rules that differ by vendor go by the model's name. */
export const OPENAI = {
  read: (body: Wire) => ({
    system: textFrom(body.messages, true),
    text: textFrom(body.messages, false),
    tools: (body.tools ?? []).map((tool) => tool.function.name),
    schema: body.response_format?.json_schema?.schema,
  }),

  problem({ body, raw, schema, tools }: MockRequest) {
    const { model, messages, response_format: format } = body;
    const reasons = /^(o\d|gpt-[5-9])/.test(model);
    const calls = messages.flatMap((message) => message.tool_calls ?? []);
    const results = messages.filter(({ role }) => role === "tool");
    const strictNodes = format?.json_schema?.strict ? schemaNodes(schema) : [];
    return firstProblem([
      [hasLoneSurrogate(body), "The body is not valid JSON"],
      [reasons && "max_tokens" in body, "max_tokens is not supported with this model"],
      [reasons && "temperature" in body, "temperature is not supported with this model"],
      [/^gpt-4/.test(model) && "reasoning_effort" in body, "reasoning_effort is not supported with this model"],
      [/^(gpt-5\.6|gpt-6-sol)/.test(model) && body.tools && body.reasoning_effort !== "none", "tools need effort none"],
      [/^deepseek/.test(model) && schema, "response_format type is unavailable"],
      [body.tools?.length === 0 || messages.some((message) => message.tool_calls?.length === 0), "tools: empty list"],
      [
        [...tools, ...calls.map((call) => call.function.name)].some((name) => !/^[\w-]{1,64}$/.test(name)),
        "tools: bad name",
      ],
      [calls.some((call) => typeof call.function.arguments !== "string" || call.id.length > 40), "messages: bad call"],
      [
        String(calls.map(({ id }) => id).sort()) !== String(results.map((result) => result.tool_call_id).sort()),
        "messages: each tool call needs one tool message",
      ],
      [messages.some((message) => message.content == null && !message.tool_calls), "messages: content is required"],
      [format?.type === "json_object" && !/json/i.test(raw.replace("json_object", "")), "messages must mention JSON"],
      [strictNodes.length > 0 && schema.type !== "object", "response_format: the root must be an object"],
      [
        strictNodes.some(
          (node) =>
            isOpenObject(node) ||
            node.oneOf ||
            node.allOf ||
            Object.keys(node.properties ?? {}).some((name) => !node.required?.includes(name)),
        ),
        "response_format: the schema is outside the strict subset",
      ],
    ]);
  },

  reply: ({ text, thinking, toolCalls = [], stop, inputTokens, outputTokens }: MockStep, body: Wire) => ({
    id: "chatcmpl-mock",
    object: "chat.completion",
    model: body.model,
    choices: [
      {
        index: 0,
        message: {
          role: "assistant",
          content: text || (toolCalls.length > 0 ? null : ""),
          reasoning_content: thinking,
          tool_calls:
            toolCalls.length === 0
              ? undefined
              : toolCalls.map(({ id, name, args }) => ({
                  id,
                  type: "function",
                  function: { name, arguments: typeof args === "string" ? args : stringifyJson(args) },
                })),
        },
        finish_reason: stop === "refusal" ? "content_filter" : (stop ?? (toolCalls.length > 0 ? "tool_calls" : "stop")),
      },
    ],
    usage: { prompt_tokens: inputTokens, completion_tokens: outputTokens },
  }),

  error: (status: number, { code, param, message = "The mock failed this call." }: MockStep["error"] = {}) => ({
    error: {
      message,
      type: status < 500 ? "invalid_request_error" : "server_error",
      param: param ?? null,
      code: code ?? null,
    },
  }),
};
