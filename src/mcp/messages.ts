import {
  INTERNAL_ERROR,
  isJSONRPCResultResponse,
  type JSONRPCMessage,
  type JSONRPCRequest,
  type JSONRPCResponse,
  PROTOCOL_VERSION_META_KEY,
  type RequestId,
  type Transport,
} from "@modelcontextprotocol/client";
import { fieldsOf, isRecord, parseExactJson } from "../base/json.js";

export const MAX_MESSAGE_BYTES = 32 * 1024 * 1024;
export const TOO_LARGE = `a message over the limit of ${MAX_MESSAGE_BYTES / 1024 / 1024} MiB`;
/** In the `_meta` of a `list_changed` from the merged server: which of its servers has changed. */
export const CHANGED_SERVER = "modelrig/server";

const UNREADABLE_ANSWER = "The answer was not valid MCP. The request may still have taken effect.";
/** How an answer begins or ends, when its writer puts the id first or last. */
const ANSWER_START = /^\{(?:"jsonrpc":"2\.0",)?"id":(\d+|"[\w-]+"),(?:"jsonrpc":"2\.0",)?"(?:result|error)":/;
const ANSWER_END = /,"id":(\d{1,40}|"[\w-]{1,100}")(?:,"jsonrpc":"2\.0")?\}$/;
const EDGE_CHARS = 200;

/** A transport reports this when the other side sent something that is not a message. */
export class MalformedMessage extends Error {}
export class MessageTooLarge extends Error {}

export function isRequest(message: JSONRPCMessage): message is JSONRPCRequest {
  return "method" in message && "id" in message;
}

/** From revision 2026-07-28 on, each request names its revision. */
export function isHandshakeFree({ params }: JSONRPCRequest): boolean {
  return typeof params?._meta?.[PROTOCOL_VERSION_META_KEY] === "string";
}

export function failure(id: RequestId | undefined, message: string, code: number = INTERNAL_ERROR): JSONRPCResponse {
  return { jsonrpc: "2.0", id, error: { code, message } };
}

/**
 * Hands the messages in `text` to `receiver`. The SDK's own reader rounds large integers, and drops an answer that is
 * slightly off the specification, which leaves its caller waiting for ever. Here such an answer is put right, or
 * becomes an error.
 */
export function receive(text: string, receiver: Pick<Transport, "onmessage" | "onerror">): void {
  const json = text.trim();
  if (json === "") return;
  for (const value of [parseExactJson(json) ?? salvageAnswer(json)].flat()) {
    const message = toMessage(value);
    try {
      if (!message) throw new MalformedMessage();
      receiver.onmessage?.(message);
    } catch (error) {
      receiver.onerror?.(error as Error);
    }
  }
}

function toMessage(value: unknown): JSONRPCMessage | undefined {
  const { id: given, method, params, result, error } = fieldsOf(value);
  const id = ["string", "number", "bigint"].includes(typeof given) ? (given as RequestId) : undefined;
  if (typeof method === "string") {
    if (!isRecord(params ?? {})) return undefined;
    return { jsonrpc: "2.0", ...(id !== undefined && { id }), method, ...(isRecord(params) && { params }) };
  }
  if (error) {
    const { code, message = error, data } = fieldsOf(error);
    const isWhole = typeof message === "string";
    const fields = { code: Number.isSafeInteger(code) ? Number(code) : INTERNAL_ERROR, data };
    return { jsonrpc: "2.0", id, error: { ...fields, message: isWhole ? message : UNREADABLE_ANSWER } };
  }
  if (id === undefined) return undefined;
  const answer = { jsonrpc: "2.0", id: 0, result };
  return isJSONRPCResultResponse(answer) ? { ...answer, id } : failure(id, UNREADABLE_ANSWER);
}

/** Finds the id of an answer that isn't JSON, such as one from Python that holds `NaN`. */
function salvageAnswer(text: string): { id: unknown } | undefined {
  const start = text.slice(0, EDGE_CHARS).replaceAll(" ", "");
  const end = start.startsWith('{"result":') ? text.slice(-EDGE_CHARS).replaceAll(" ", "") : "";
  const [, id] = ANSWER_START.exec(start) ?? ANSWER_END.exec(end) ?? [];
  return id === undefined ? undefined : { id: parseExactJson(id) };
}
