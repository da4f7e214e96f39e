import { randomUUID } from "node:crypto";
import { stringifyJson } from "../../src/base/json.js";
import type { MockRequest, MockStep, Wire } from "./mock-provider.js";
import {
  firstProblem,
  hasLoneSurrogate,
  isOpenObject,
  ROOT_KEYWORDS,
  schemaNodes,
  textOf,
} from "./mock-provider-rules.js";

const textFrom = (messages: Wire[], isSystem: boolean) =>
  messages
    .filter(({ role }) => (role === "system") === isSystem)
    .map(({ content }) => textOf(content))
    .join("\n");

const reasons = (model: string) => /^(o\d|gpt-[5-9])/.test(model);

const toolProblems = (schemas: Wire[]): [unknown, string][] => [
  [schemas.length > 128, "Invalid 'tools': array too long. Expected an array with maximum length 128"],
  [
    schemas.some((schema) => schema.type !== "object" || ROOT_KEYWORDS.some((keyword) => keyword in schema)),
    "Invalid schema for function: it must have type 'object' and no combiner at the top level",
  ],
  [
    schemas
      .flatMap(schemaNodes)
      .some(({ type, items }) => [type].flat().includes("array") && items?.constructor !== Object),
    "Invalid schema for function: array schema missing items",
  ],
];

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
    const isMistral = /^mistral/.test(model);
    const calls = messages.flatMap((message) => message.tool_calls ?? []);
    const results = messages.filter(({ role }) => role === "tool");
    const strictNodes = format?.json_schema?.strict ? schemaNodes(schema) : [];
    return firstProblem([
      [hasLoneSurrogate(body), "The body is not valid JSON"],
      [reasons(model) && "max_tokens" in body, "max_tokens is not supported with this model"],
      [reasons(model) && "temperature" in body, "temperature is not supported with this model"],
      [/^gpt-4/.test(model) && "reasoning_effort" in body, "reasoning_effort is not supported with this model"],
      [/^gpt-6-astra/.test(model) && body.reasoning_effort === "none", "reasoning_effort does not support 'none'"],
      [
        /^gpt-(5\.6|6)/.test(model) && body.tools && body.reasoning_effort !== "none",
        "Function tools with reasoning_effort are not supported in /v1/chat/completions. To use them, use /v1/responses",
      ],
      [/^gpt-5.*-pro/.test(model), "This model is only supported in v1/responses"],
      [/claude|gemini-[3-9]/.test(model) && "temperature" in body, "temperature is deprecated for this model"],
      [
        /^vllm-0\.15/.test(model) && body.reasoning_effort === "none",
        "('body', 'reasoning_effort'): Input should be 'low', 'medium' or 'high'",
      ],
      [isMistral && "store" in body, "store: Extra inputs are not permitted"],
      [
        isMistral && calls.some(({ id }) => !/^[a-zA-Z0-9]{9}$/.test(id)),
        "Tool call id must be a-z, A-Z, 0-9, with a length of 9",
      ],
      [
        isMistral && /tool,user/.test(String(messages.map(({ role }) => role))),
        "Unexpected role 'user' after role 'tool'",
      ],
      [body.stream_options && !body.stream, "stream_options is only allowed when stream is true"],
      ...toolProblems((body.tools ?? []).map((tool) => tool.function.parameters)),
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
    id: `chatcmpl-${randomUUID()}`,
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

  events({ choices: [{ message, finish_reason }], usage }: Wire, split, body: Wire) {
    const deltas = [
      { role: "assistant", content: "" },
      ...split(message.reasoning_content).map((part) => ({ reasoning_content: part, content: null })),
      ...split(message.content ?? "").map((part) => ({ content: part })),
      ...(message.tool_calls ?? []).flatMap((call, index) => [
        { tool_calls: [{ ...call, index, function: { name: call.function.name, arguments: "" } }] },
        ...split(call.function.arguments).map((part) => ({ tool_calls: [{ index, function: { arguments: part } }] })),
      ]),
    ];
    return [
      ...deltas.map((delta) => ({ choices: [{ index: 0, delta, finish_reason: null }] })),
      { choices: [{ index: 0, delta: {}, finish_reason }] },
      ...(body.stream_options?.include_usage ? [{ choices: [], usage }] : []),
      "[DONE]",
    ];
  },

  error: (status: number, { code, param, message = "The mock failed this call." }: MockStep["error"] = {}) => ({
    error: {
      message,
      type: status < 500 ? "invalid_request_error" : "server_error",
      param: param ?? null,
      code: code ?? null,
    },
  }),
};

const RESPONSES_FIELDS =
  "model input instructions max_output_tokens temperature top_p reasoning tools text store include stream";

/** The Responses API, for a caller that stores nothing. */
export const RESPONSES = {
  read: (body: Wire) => ({
    system: textFrom(body.input, true),
    text: textFrom(
      body.input.map((item) => ({ content: item.output, ...item })),
      false,
    ),
    tools: (body.tools ?? []).map(({ name }) => name),
    schema: body.text?.format?.schema,
  }),

  problem({ body, tools }: MockRequest) {
    const { model, input } = body;
    const unknown = Object.keys(body).find((field) => !RESPONSES_FIELDS.split(" ").includes(field));
    const idsOf = (type: string) =>
      String(
        input
          .filter((item) => item.type === type)
          .map((item) => item.call_id)
          .sort(),
      );
    return firstProblem([
      [unknown, `Unknown parameter: '${unknown}'`],
      [body.max_output_tokens < 16, "Invalid 'max_output_tokens': integer below minimum value"],
      [reasons(model) && "temperature" in body, "Unsupported parameter: 'temperature'"],
      [/^gpt-4/.test(model) && (body.reasoning || body.include), "Unsupported parameter: 'reasoning.effort'"],
      [
        /^gpt-6-astra/.test(model) && body.reasoning?.effort === "none",
        "Unsupported value: 'none' for 'reasoning.effort'",
      ],
      [tools.some((name) => !/^[\w-]{1,64}$/.test(name ?? "")), "Missing or bad parameter: 'tools[0].name'"],
      [body.text?.format.type === "json_schema" && !body.text.format.name, "Missing parameter: 'text.format.name'"],
      [idsOf("function_call") !== idsOf("function_call_output"), "No tool output found for a function call"],
      [
        input.some((item) => item.type === "reasoning" && !item.encrypted_content),
        "Item not found: items aren't persisted",
      ],
      ...toolProblems((body.tools ?? []).map((tool) => tool.parameters)),
    ]);
  },

  reply: ({ text, thinking, toolCalls = [], stop, inputTokens, outputTokens }: MockStep, body: Wire) => ({
    id: "resp_mock",
    object: "response",
    status: stop ? "incomplete" : "completed",
    error: null,
    incomplete_details: stop ? { reason: stop === "length" ? "max_output_tokens" : "content_filter" } : null,
    output: [
      ...(thinking === undefined
        ? []
        : [{ type: "reasoning", id: "rs_1", summary: [], encrypted_content: body.include ? thinking : undefined }]),
      ...(text
        ? [
            {
              type: "message",
              id: "msg_1",
              role: "assistant",
              status: "completed",
              content: [{ type: "output_text", text, annotations: [] }],
            },
          ]
        : []),
      ...toolCalls.map(({ id, name, args }) => ({
        type: "function_call",
        call_id: id,
        name,
        arguments: typeof args === "string" ? args : stringifyJson(args),
      })),
    ],
    usage: { input_tokens: inputTokens, output_tokens: outputTokens },
  }),

  events: (response: Wire, split) => [
    { type: "response.created", response: { ...response, status: "in_progress", output: [] } },
    ...split(textOf(response.output)).map((delta) => ({ type: "response.output_text.delta", delta })),
    { type: `response.${response.status}`, response },
  ],

  error: OPENAI.error,
};
