import { isUtf8 } from "node:buffer";
import { isRecord, stringifyJson } from "../base/json.js";

export interface ResultText {
  text: string;
  unscannedParts: number;
}

/** The `type` of a part that carries media, in MCP and in the providers' and frameworks' own formats. */
const MEDIA_TYPE = /^(?:input_)?(?:image|audio|video|media|base64)|^(?:input_)?file(?:-data)?$/;
const BASE64_KEYS = new Set(["data", "image", "base64", "file_data"]);
const DATA_URL_PREFIX = /^data:[^,]{0,200};base64,/;

/**
 * A tool result as a model would read it: a string as it is, anything else as JSON with every key and string.
 * Bytes that aren't UTF-8 text are counted in `unscannedParts`, and `standIn` takes their place.
 * Throws a `TypeError` for what has no text yet, such as a stream, and a `RangeError` for nesting too deep to walk.
 */
export function resultText(result: unknown, standIn = ""): ResultText {
  if (typeof result === "string") return { text: result, unscannedParts: 0 };

  if (typeof result === "function") throw new TypeError("A tool result cannot be a function. Pass what it returns.");

  let unscannedParts = 0;
  const decode = (bytes: Buffer) => {
    const hasNul = bytes.includes(0);
    if (!isUtf8(bytes) || hasNul) unscannedParts++;
    // Much of a text in another encoding still reads, and may be flagged. Images and archives hold a NUL early on.
    return hasNul && !isUtf8(bytes) ? standIn : bytes.toString();
  };
  const readString = (holder: Record<string, unknown>, key: string, value: string) => {
    const isMedia = typeof holder.type === "string" && MEDIA_TYPE.test(holder.type);
    const prefix = DATA_URL_PREFIX.exec(value)?.[0];
    const encoded = value.slice(prefix?.length);
    if ((prefix || key === "blob" || (isMedia && BASE64_KEYS.has(key))) && isBase64(encoded)) {
      return decode(Buffer.from(encoded, "base64"));
    }
    return value;
  };

  function readable(this: Record<string, unknown>, key: string, serialised: unknown): unknown {
    // `serialised` has been through `toJSON`, which turns a Buffer into a list of numbers.
    const value = this[key];
    if (typeof value === "string") return readString(this, key, value);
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
      result instanceof Uint8Array ? readable.call({ result }, "result", result) : stringifyJson(result, readable);
    return { text: typeof text === "string" ? text : "", unscannedParts };
  } catch (error) {
    if (error instanceof RangeError) throw new RangeError("A tool result is nested too deeply.");
    // The engine's message for a cycle quotes the result's keys, and a getter or `toJSON` may throw any of its text.
    throw new TypeError("A tool result must be text, bytes or data without cycles. Read streams and promises first.");
  }
}

/** Prose in a field that is meant for base64 is still prose. */
function isBase64(value: string): boolean {
  return value.length % 4 === 0 && !/[^A-Za-z0-9+/=]/.test(value);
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
