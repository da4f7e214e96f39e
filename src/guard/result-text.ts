import { isUtf8 } from "node:buffer";
import { isRecord } from "../base/json.js";

export interface ResultText {
  text: string;
  unscannedParts: number;
}

const BINARY_PART_TYPES = new Set<unknown>(["image", "audio", "base64"]);

/**
 * A tool result as a model would read it: a string as it is, anything else as JSON with every key and string.
 * Throws a `TypeError` for what has no text yet, such as a stream, and a `RangeError` for nesting too deep to walk.
 */
export function resultText(result: unknown): ResultText {
  if (typeof result === "string") return { text: result, unscannedParts: 0 };

  if (typeof result === "function") throw new TypeError("A tool result cannot be a function. Pass what it returns.");

  let unscannedParts = 0;
  const decode = (bytes: Buffer) => {
    // Text in another encoding still reads as text; images and archives hold a NUL within their first bytes.
    if (isUtf8(bytes) || !bytes.includes(0)) return bytes.toString();
    unscannedParts++;
    return "";
  };

  function readable(this: Record<string, unknown>, key: string, serialised: unknown): unknown {
    // `serialised` has been through `toJSON`, which turns a Buffer into a list of numbers.
    const value = this[key];
    if (typeof value === "string") return isBase64Part(this, key, value) ? decode(Buffer.from(value, "base64")) : value;
    if (typeof value === "bigint") return value.toString();
    if (typeof value !== "object" || value === null) return serialised;
    if (ArrayBuffer.isView(value)) return decode(Buffer.from(value.buffer, value.byteOffset, value.byteLength));
    if (value instanceof ArrayBuffer) return decode(Buffer.from(value));
    if (value instanceof Error) return errorFields(value);
    if (isUnread(value)) throw new TypeError("it holds a stream, a response or a promise");
    if (serialised === value && showsOnlyAsText(value)) return String(value);
    return Symbol.iterator in value && !Array.isArray(value) ? Array.from(value as Iterable<unknown>) : serialised;
  }

  try {
    const text =
      result instanceof Uint8Array ? readable.call({ result }, "result", result) : JSON.stringify(result, readable);
    return { text: typeof text === "string" ? text : "", unscannedParts };
  } catch (error) {
    // The engine's own message for a cycle quotes the result's keys.
    if (error instanceof TypeError) {
      throw new TypeError("A tool result must be text, bytes or data without cycles. Read streams and promises first.");
    }
    throw error;
  }
}

/** MCP's image, audio and blob parts, and Anthropic's base64 sources. Prose in such a field is still prose. */
function isBase64Part(holder: unknown, key: string, value: string): boolean {
  const isBinaryField = key === "blob" || (key === "data" && isRecord(holder) && BINARY_PART_TYPES.has(holder.type));
  return isBinaryField && value.length % 4 === 0 && !/[^A-Za-z0-9+/=]/.test(value);
}

/** An error's own text is in fields that JSON leaves out. */
function errorFields(error: Error): object {
  const errors = error instanceof AggregateError ? { errors: error.errors } : {};
  return { ...error, name: error.name, message: error.message, cause: error.cause, ...errors };
}

/** A boxed string, or an object that keeps its content private: JSON would show none of what `String()` does. */
function showsOnlyAsText(value: object): boolean {
  if (value instanceof String) return true;
  if (Symbol.iterator in value || Object.keys(value).length > 0) return false;
  return typeof value.toString === "function" && String(value) !== "[object Object]";
}

function isUnread(value: object): boolean {
  const isIterator = Symbol.iterator in value && "next" in value;
  // Blobs, requests and responses all offer `arrayBuffer()`.
  const hasBody = "arrayBuffer" in value && typeof value.arrayBuffer === "function";
  return value instanceof Promise || Symbol.asyncIterator in value || isIterator || hasBody;
}

/** An HTTP client's error holds sockets and cycles, which cannot be screened. Only its message then goes on. */
export function readableError(error: unknown): unknown {
  try {
    resultText(error);
    return error;
  } catch {
    return new Error(isRecord(error) && typeof error.message === "string" ? error.message : "The tool failed.");
  }
}
