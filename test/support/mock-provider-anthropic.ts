import { digest } from "../../src/base/digest.js";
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

const FIELDS =
  "model max_tokens system messages tools tool_choice thinking output_config temperature top_p top_k stream stop_sequences metadata cache_control thread";
const SCHEMA_KEYWORDS =
  "type properties required additionalProperties items enum const anyOf allOf $ref $defs description title default format pattern minItems";
const ERROR_TYPES = {
  400: "invalid_request_error",
  401: "authentication_error",
  403: "permission_error",
  404: "not_found_error",
  429: "rate_limit_error",
  529: "overloaded_error",
};

const unknownKey = (value: object, known: string) => Object.keys(value).find((key) => !known.split(" ").includes(key));
const blocksOf = (message: Wire): Wire[] =>
  typeof message?.content === "string" ? [{ type: "text", text: message.content }] : (message?.content ?? []);
const idsOf = (message: Wire, type: string) =>
  blocksOf(message)
    .filter((block) => block.type === type)
    .map((block) => block.id ?? block.tool_use_id);

/** A thinking block is signed against the system prompt, the tools and the turns before it. */
const signatureAt = (body: Wire, turn: number) =>
  digest([
    textOf(body.system),
    body.tools,
    body.messages.slice(0, turn).map((message) => blocksOf(message).map(({ cache_control: _, ...block }) => block)),
  ]);

/** The Messages API, as far as its documentation says what it takes. */
export const ANTHROPIC = {
  read: (body: Wire) => ({
    system: textOf(body.system),
    text: body.messages.map(({ content }) => textOf(content)).join("\n"),
    tools: (body.tools ?? []).map(({ name }) => name),
    schema: body.output_config?.format?.schema,
  }),

  problem({ body, headers, schema, tools, platform }: MockRequest) {
    const { model, messages, thinking } = body;
    const blocks = messages.flatMap(blocksOf);
    const calls = blocks.filter(({ type }) => type === "tool_use");
    const nodes = schemaNodes(schema);
    const sampling = ["temperature", "top_p", "top_k"].filter((field) => field in body);
    const isUnpaired = (index: number) =>
      String(idsOf(messages[index - 1], "tool_use").sort()) !== String(idsOf(messages[index], "tool_result").sort());
    return firstProblem([
      [
        !headers["anthropic-version"] && platform !== "bedrock" && platform !== "vertex",
        "anthropic-version: header is required",
      ],
      [hasLoneSurrogate(body), "The request body is not valid JSON"],
      [unknownKey(body, FIELDS), `${unknownKey(body, FIELDS)}: Extra inputs are not permitted`],
      [!(body.max_tokens >= 1), "max_tokens: required"],
      // Servers that imitate the API, under other models' names, take them.
      [sampling.length > 0 && /claude/.test(model), `${sampling[0]}: not supported in this API version`],
      [body.cache_control && /bedrock|vertex/.test(platform), "cache_control: Extra inputs are not permitted"],
      [
        body.tools?.some((tool) => ROOT_KEYWORDS.slice(0, 3).some((keyword) => keyword in tool.input_schema)),
        "tools: input_schema does not support oneOf, allOf, or anyOf at the top level",
      ],
      [thinking?.type === "disabled" && /(sonnet|opus|fable)-5/.test(model), "thinking: cannot be disabled"],
      [thinking?.type === "between_tools" && !/sonnet-5-5/.test(model), "thinking: unknown type"],
      [body.output_config?.effort && /haiku-4/.test(model), "output_config.effort: not supported by this model"],
      [messages[0]?.role !== "user" || messages.at(-1).role !== "user", "messages: must start and end with the user"],
      [messages.some((message) => blocksOf(message).length === 0), "messages: content must not be empty"],
      [blocks.some(({ type, text }) => type === "text" && !text.trim()), "messages: text blocks must not be empty"],
      [
        messages.some((message, turn) =>
          blocksOf(message).some((block) => block.type === "thinking" && block.signature !== signatureAt(body, turn)),
        ),
        "messages: a thinking block is bound to another conversation",
      ],
      [tools.some((name) => !/^[\w-]{1,128}$/.test(name)), "tools: a name doesn't match the pattern"],
      [new Set(tools).size < tools.length, "tools: names must be unique"],
      [body.tools?.some((tool) => tool.input_schema?.type !== "object"), "tools: input_schema must be an object"],
      [calls.length > 0 && tools.length === 0, "tools: required with tool_use blocks"],
      [
        calls.some(({ id, name }) => !/^[\w-]+$/.test(id) || !/^[\w-]+$/.test(name)),
        "messages: bad tool_use id or name",
      ],
      [calls.some(({ input }) => input?.constructor !== Object), "messages: tool_use input must be an object"],
      [new Set(calls.map(({ id }) => id)).size < calls.length, "messages: tool_use ids must be unique"],
      [messages.some((_, index) => isUnpaired(index)), "messages: each tool_use needs a tool_result in the next turn"],
      [
        messages.some((message) => /text.*tool_result/.test(String(blocksOf(message).map(({ type }) => type)))),
        "messages: tool_result blocks must come first",
      ],
      [nodes.some(isOpenObject), "output_config: objects need additionalProperties false"],
      [
        nodes.some(
          (node) =>
            unknownKey(node, SCHEMA_KEYWORDS) || node.minItems > 1 || node.$ref === "#" || (node.anyOf && node.type),
        ),
        "output_config: unsupported schema keyword",
      ],
    ]);
  },

  reply: ({ text, thinking, toolCalls = [], stop, category, inputTokens, outputTokens }: MockStep, body: Wire) => ({
    id: "msg_mock",
    type: "message",
    role: "assistant",
    model: body.model,
    content: [
      ...(thinking === undefined
        ? []
        : [{ type: "thinking", thinking, signature: signatureAt(body, body.messages.length) }]),
      ...(text ? [{ type: "text", text }] : []),
      ...toolCalls.map(({ id, name, args }) => ({ type: "tool_use", id, name, input: args })),
    ],
    stop_reason: stop === "length" ? "max_tokens" : (stop ?? (toolCalls.length > 0 ? "tool_use" : "end_turn")),
    stop_details: stop === "refusal" ? { type: "refusal", category: category ?? null } : null,
    usage: { input_tokens: inputTokens, output_tokens: outputTokens },
  }),

  events({ content, stop_reason, stop_details, usage, ...message }: Wire, split) {
    const stream = (block: Wire) => {
      const deltas = (type: string, field: string, whole: string) =>
        split(whole).map((part) => ({ type, [field]: part }));
      if (block.type === "text") return [{ ...block, text: "" }, deltas("text_delta", "text", block.text)];
      if (block.type === "tool_use")
        return [{ ...block, input: {} }, deltas("input_json_delta", "partial_json", stringifyJson(block.input))];
      const signed = { type: "signature_delta", signature: block.signature };
      return [
        { ...block, thinking: "", signature: "" },
        [...deltas("thinking_delta", "thinking", block.thinking), signed],
      ];
    };
    return [
      {
        type: "message_start",
        message: { ...message, content: [], stop_reason: null, usage: { ...usage, output_tokens: 1 } },
      },
      { type: "ping" },
      ...content
        .map(stream)
        .flatMap(([content_block, deltas], index) => [
          { type: "content_block_start", index, content_block },
          ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
          { type: "content_block_stop", index },
        ]),
      {
        type: "message_delta",
        delta: { stop_reason, stop_details },
        usage: { input_tokens: null, output_tokens: usage.output_tokens },
      },
      { type: "message_stop" },
    ];
  },

  error: (status: number, { code, message = "The mock failed this call." }: MockStep["error"] = {}) => ({
    type: "error",
    error: { type: code ?? ERROR_TYPES[status] ?? "api_error", message },
  }),
};
