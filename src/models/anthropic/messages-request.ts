import type {
  ContentBlockParam,
  MessageCreateParamsNonStreaming,
  MessageParam,
  Tool,
} from "@anthropic-ai/sdk/resources/messages";
import { digest } from "../../base/digest.js";
import { fromPlainJson, isRecord, type JsonSchema } from "../../base/json.js";
import { describeSchema, type Target } from "../adapter.js";
import type { Message, ModelRequest } from "../model.js";
import { reduceSchema } from "../reduce-schema.js";

/** The models that still take sampling fields are older than the SDK's types. */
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
    messages: toTurns(request.messages),
    ...toolFields(request),
    thinking: least?.thinking,
    output_config: schema || effort ? { effort, format: schema && { type: "json_schema", schema } } : undefined,
    temperature,
    // The API takes one of the two.
    top_p: temperature === undefined ? request.topP : undefined,
  };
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
function toTurns(messages: Message[]): MessageParam[] {
  const turns: { role: "user" | "assistant"; content: ContentBlockParam[] }[] = [];
  for (const message of messages) {
    const role = message.role === "assistant" ? "assistant" : "user";
    const content = toBlocks(message);
    const last = turns.at(-1);
    if (last?.role === role) last.content = [...last.content, ...content];
    else if (content.length > 0) turns.push({ role, content });
  }
  return turns;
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
  if (Array.isArray(message.native)) {
    return message.native.map((block) =>
      block.type === "tool_use" ? { ...block, input: fromPlainJson(block.input) } : block,
    );
  }
  const calls = message.toolCalls.map(
    ({ id, name, args }): ContentBlockParam => ({ type: "tool_use", id, name, input: isRecord(args) ? args : {} }),
  );
  return /\S/.test(message.text) ? [{ type: "text", text: message.text }, ...calls] : calls;
}

/** About 512 tokens, the least that any model caches. A mark on a prompt that is still too short costs nothing. */
export const MIN_CACHED_CHARS = 1_800;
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
