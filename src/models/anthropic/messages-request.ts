import type { ContentBlockParam, MessageCreateParamsNonStreaming, Tool } from "@anthropic-ai/sdk/resources/messages";
import { digest } from "../../base/digest.js";
import { fieldsOf, fromPlainJson, type JsonSchema, stringifyJson } from "../../base/json.js";
import { describeSchema, type Target } from "../adapter.js";
import type { Message, ModelRequest } from "../model.js";
import type { Profile } from "../providers.js";
import { reduceSchema } from "../reduce-schema.js";
import type { Endpoint } from "../resolve-endpoint.js";

/** Only servers that imitate the API take sampling fields. */
type MessagesBody = MessageCreateParamsNonStreaming & { temperature?: number; top_p?: number };

const MAX_OPTIONAL_PROPERTIES = 24;
const MAX_UNIONS = 16;

/** The body of a Messages call. Fields left `undefined` aren't sent. */
export function messagesRequest(
  { model, endpoint, traits }: Target,
  request: ModelRequest,
  shouldCache: (system: string) => boolean,
): MessagesBody {
  const { outputSchema, temperature } = request;
  const schema = outputSchema && endpoint.profile.structuredOutput === "strict" ? enforceable(outputSchema) : undefined;
  const system = outputSchema && !schema ? describeSchema(request.system, outputSchema) : request.system;
  const least = request.reasoning === "off" ? traits.leastThinking : undefined;
  const effort = least?.effort === "low" ? least.effort : undefined;
  return {
    model,
    max_tokens: request.maxOutputTokens,
    system: systemField(system, shouldCache(system), Boolean(request.tools?.length)),
    ...historyFields(endpoint, request),
    ...toolFields(request),
    thinking: least?.thinking,
    output_config: schema || effort ? { effort, format: schema && { type: "json_schema", schema } } : undefined,
    temperature,
    // The API takes one of the two.
    top_p: temperature === undefined ? request.topP : undefined,
  };
}

/** A history that the model has added to will come back, one step longer. A route's made-up tool call won't. */
function isOngoing({ messages }: ModelRequest): boolean {
  const turns = messages.filter((message) => message.role === "assistant");
  return turns.length > 1 || turns.some(({ native }) => native !== undefined);
}

/** Marks the end of an ongoing history for caching, so that the next step pays a tenth for all of it. */
function historyFields(
  { profile, profileName }: Endpoint,
  request: ModelRequest,
): Pick<MessagesBody, "messages" | "cache_control"> {
  const messages = toTurns(request.messages, profile);
  const cache_control = { type: "ephemeral" } as const;
  if (!isOngoing(request) || profileName === "anthropic-compatible") return { messages };
  if (!profile.platform) return { messages, cache_control };
  // Not every platform takes the mark on the request as a whole.
  const last = messages.at(-1)?.content.at(-1);
  if (last?.type === "text" || last?.type === "tool_result") last.cache_control = cache_control;
  return { messages };
}

function systemField(text: string, isCached: boolean, hasTools: boolean): MessagesBody["system"] {
  if (!/\S/.test(text)) return undefined;
  if (isCached) return [{ type: "text", text, cache_control: { type: "ephemeral" } }];
  // Thinking is signed against the prompt, so a tool loop uses from its first step the form that a mark needs.
  return hasTools && text.length >= MIN_CACHED_CHARS ? [{ type: "text", text }] : text;
}

function enforceable(schema: JsonSchema): JsonSchema | undefined {
  const reduced = reduceSchema(schema);
  const fits =
    reduced?.schema.type === "object" &&
    reduced.optionalProperties <= MAX_OPTIONAL_PROPERTIES &&
    reduced.unions <= MAX_UNIONS;
  return fits ? reduced.schema : undefined;
}

function toolFields({ tools = [], messages }: ModelRequest): Pick<MessagesBody, "tools" | "tool_choice"> {
  if (tools.length > 0) {
    return {
      tools: tools.map(({ name, description, inputSchema }) => ({
        name,
        description,
        input_schema: { ...inputSchema, type: "object" },
      })),
    };
  }
  // A history that holds tool calls must declare them, even when the model may make no more.
  const called = messages.flatMap((message) => (message.role === "assistant" ? message.toolCalls : []));
  const past = [...new Set(called.map(({ name }) => name))].map(
    (name): Tool => ({ name, input_schema: { type: "object" } }),
  );
  return past.length > 0 ? { tools: past, tool_choice: { type: "none" } } : {};
}

/** Joins neighbours of one role, as when a person writes straight after a tool's result. */
function toTurns(messages: Message[], { platform }: Profile) {
  const turns: { role: "user" | "assistant"; content: ContentBlockParam[] }[] = [];
  for (const message of messages) {
    const role = message.role === "assistant" ? "assistant" : "user";
    const content = toBlocks(message).map((block) =>
      block.type === "tool_use" ? { ...block, input: toolInput(block.input, platform) } : block,
    );
    const last = turns.at(-1);
    if (last?.role === role) last.content = [...last.content, ...content];
    else if (content.length > 0) turns.push({ role, content });
  }
  return turns;
}

function toolInput(stored: unknown, platform: Profile["platform"]): unknown {
  const input = fieldsOf(fromPlainJson(stored));
  if (platform !== "bedrock" && platform !== "vertex") return input;
  // These SDKs parse the body again, which would round a large id. In quotes it keeps its digits.
  return JSON.parse(stringifyJson(input, (_key, value) => (typeof value === "bigint" ? String(value) : value)));
}

// The API rejects a text block that is empty or only white space.
function toBlocks(message: Message): ContentBlockParam[] {
  if (message.role === "user") return [{ type: "text", text: /\S/.test(message.text) ? message.text : "(empty)" }];
  if (message.role === "tool") {
    return message.results.map(({ callId, content, isError }) => ({
      type: "tool_result",
      tool_use_id: callId,
      content: content || "(empty)",
      is_error: isError || undefined,
    }));
  }
  if (Array.isArray(message.native)) return message.native;
  const calls = message.toolCalls.map(
    ({ id, name, args }): ContentBlockParam => ({ type: "tool_use", id, name, input: args }),
  );
  return /\S/.test(message.text) ? [{ type: "text", text: message.text }, ...calls] : calls;
}

/** About 512 tokens, the least that any model caches. A mark on a prompt that is still too short costs nothing. */
const MIN_CACHED_CHARS = 1_800;
const CACHE_LIFE_MS = 5 * 60_000;
const REMEMBERED_PROMPTS = 256;

/**
 * Says whether marking a system prompt for caching should pay. Writing to the cache costs a quarter more than
 * plain input, so a prompt is marked once it has come back within the cache's life. One with a nonce never does.
 */
export function cacheAdviser(now: () => number = Date.now): (system: string) => boolean {
  const lastSeen = new Map<string, number>();
  return (system) => {
    if (system.length < MIN_CACHED_CHARS) return false;
    const key = digest(system);
    const seenAt = lastSeen.get(key);
    lastSeen.delete(key);
    lastSeen.set(key, now());
    const [oldest] = lastSeen.keys();
    if (oldest && lastSeen.size > REMEMBERED_PROMPTS) lastSeen.delete(oldest);
    return seenAt !== undefined && now() - seenAt < CACHE_LIFE_MS;
  };
}
