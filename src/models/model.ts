import { isRecord, type JsonSchema } from "../base/json.js";
import type { Usage } from "../base/usage.js";

export interface ToolSpec {
  name: string;
  description?: string;
  inputSchema: JsonSchema;
}

export interface ToolCall {
  id: string;
  name: string;
  /**
   * An object, or the raw text when the model wrote arguments that aren't JSON.
   * An integer past 2^53 - 1 is a `bigint`.
   * In a history, which must be plain JSON, arguments that hold one may be their JSON text.
   */
  args: unknown;
}

export interface ToolResult {
  callId: string;
  content: string;
  isError?: boolean;
}

export type Message =
  | { role: "user"; text: string }
  /** `native` is the provider's own form of the turn, thinking included; it is replayed untouched. Drop it after editing history. */
  | { role: "assistant"; text: string; toolCalls: ToolCall[]; native?: unknown }
  | { role: "tool"; results: ToolResult[] };

/** An earlier message of a conversation, as moderation's context. */
export interface EarlierMessage {
  role: "user" | "assistant";
  text: string;
}

export function isEarlierMessage(value: unknown): value is EarlierMessage {
  return isRecord(value) && (value.role === "user" || value.role === "assistant") && typeof value.text === "string";
}

export interface ModelRequest {
  system: string;
  messages: Message[];
  tools?: ToolSpec[];
  /** Sent natively where the provider can, and described in the prompt where it cannot. The caller validates the reply. */
  outputSchema?: JsonSchema;
  /** For the answer. The adapter adds room where thinking cannot be switched off. */
  maxOutputTokens: number;
  /** `off` asks for as little thinking as the model allows. */
  reasoning?: "off";
  /** Left out for models that reject them. */
  temperature?: number;
  topP?: number;
  /** The random words in this request. They are never sent apart; a recording's key ignores them. */
  nonces?: string[];
}

export interface ModelReply {
  /** The answer, without any thinking. */
  text: string;
  toolCalls: ToolCall[];
  /** `refusal` covers a provider's content filter, whether it answered 200 or 400. */
  stop: "end" | "tool_calls" | "length" | "refusal";
  /** With `refusal`: the subject that Claude's safeguards named, such as `bio`. */
  refusalCategory?: string;
  native?: unknown;
  /** `inputTokens` includes cached tokens, and is 0 when the server reports none. */
  usage: Usage;
  /** `null` for a replayed reply, which says nothing about speed. */
  latencyMs: number | null;
}

/** US dollars for a million tokens. */
export interface Price {
  input: number;
  output: number;
}

export interface Model {
  /** `provider/model`. */
  id: string;
  untrustedBlock: "tool_result" | "user_json";
  price?: Price;
  /**
   * One attempt, with no retry of a fault and no timeout of its own. Rejects with a `ModelError`, or with the signal's
   * reason. `usage.calls` is 2 when a model was first found to think, and was asked again with room for it.
   *
   * With `onText`, the answer's text is also given in pieces as it is written, without any thinking. The pieces join up
   * to the reply's `text`, but the call may still end in a fault or a refusal after them. A model may ignore `onText`.
   */
  complete(request: ModelRequest, signal?: AbortSignal, onText?: OnText): Promise<ModelReply>;
}

export type OnText = (piece: string) => void;

/** Counts what `onText` has been given, so that `finish` can give it the rest of a reply that wasn't all streamed. */
export function trackText(onText: OnText | undefined) {
  let sent = 0;
  const send: OnText = (piece) => {
    sent += piece.length;
    if (piece) onText?.(piece);
  };
  return { onText: onText && send, hasBegun: () => sent > 0, finish: (text: string) => send(text.slice(sent)) };
}

/** Finds a model by id. A missing key is an error of the first call, so dry runs and replays need none. */
export interface ModelSource {
  (id: string): Model;
  /** Puts a model that was made elsewhere through whatever this source wraps its own in, such as retries. */
  adopt?(model: Model): Model;
}
