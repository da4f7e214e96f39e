import { digest } from "../../src/base/digest.js";
import type { MockRequest, MockStep, Wire } from "./mock-provider.js";
import { firstProblem, hasLoneSurrogate, isOpenObject, schemaNodes, textOf } from "./mock-provider-rules.js";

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
  digest([textOf(body.system), body.tools, body.messages.slice(0, turn)]);

/** The Messages API, as far as its documentation says what it takes. */
export const ANTHROPIC = {
  read: (body: Wire) => ({
    system: textOf(body.system),
    text: body.messages.map(({ content }) => textOf(content)).join("\n"),
    tools: (body.tools ?? []).map(({ name }) => name),
    schema: body.output_config?.format?.schema,
  }),

  problem({ body, headers, schema, tools }: MockRequest) {
    const { model, messages, thinking } = body;
    const blocks = messages.flatMap(blocksOf);
    const calls = blocks.filter(({ type }) => type === "tool_use");
    const nodes = schemaNodes(schema);
    const sampling = ["temperature", "top_p", "top_k"].filter((field) => field in body);
    const isUnpaired = (index: number) =>
      String(idsOf(messages[index - 1], "tool_use").sort()) !== String(idsOf(messages[index], "tool_result").sort());
    return firstProblem([
      [!headers["anthropic-version"], "anthropic-version: header is required"],
      [hasLoneSurrogate(body), "The request body is not valid JSON"],
      [unknownKey(body, FIELDS), `${unknownKey(body, FIELDS)}: Extra inputs are not permitted`],
      [!(body.max_tokens >= 1), "max_tokens: required"],
      [sampling.length > 0 && /claude-(\w+-5|opus-4-[78])/.test(model), `${sampling[0]}: not supported by this model`],
      [sampling.length > 1, "temperature and top_p cannot both be given"],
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

  reply: ({ text, thinking, toolCalls = [], stop, inputTokens, outputTokens }: MockStep, body: Wire) => ({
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
    usage: { input_tokens: inputTokens, output_tokens: outputTokens },
  }),

  error: (status: number, { code, message = "The mock failed this call." }: MockStep["error"] = {}) => ({
    type: "error",
    error: { type: code ?? ERROR_TYPES[status] ?? "api_error", message },
  }),
};
