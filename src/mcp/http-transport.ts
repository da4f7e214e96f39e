import { ReadableStream } from "node:stream/web";
import {
  type JSONRPCMessage,
  type JSONRPCRequest,
  SdkHttpError,
  StreamableHTTPClientTransport,
  type Transport,
  type TransportSendOptions,
} from "@modelcontextprotocol/client";
import { createParser } from "eventsource-parser";
import { createNonce } from "../base/digest.js";
import { ModelrigError } from "../base/errors.js";
import { httpFetch } from "../base/http.js";
import { fieldsOf, isRecord, parseExactJson, stringifyJson } from "../base/json.js";
import { isRequest, MAX_MESSAGE_BYTES, receive } from "./messages.js";

export interface ServerUrl {
  url: string;
  headers: Record<string, string>;
}

const EVENT_STREAM = "text/event-stream";
/** Tells the SDK that a request has been answered, so that it doesn't reopen that request's stream. */
const ANSWERED = "modelrig-answered";
const END_SESSION_MS = 2_000;
const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;

/**
 * A Streamable HTTP server. The SDK keeps the headers, the session and the resuming of streams. The messages themselves
 * are written and read here, in its `fetch`, because its own JSON rounds large integers.
 */
export class HttpTransport implements Transport {
  onmessage: Transport["onmessage"];
  onerror: Transport["onerror"];
  onclose: Transport["onclose"];
  readonly hasPerRequestStream = true;
  readonly #sdk: StreamableHTTPClientTransport;
  #handshake: JSONRPCRequest | undefined;
  #renewal: { id: string; onAnswer(): void } | undefined;
  #renewing: Promise<void> | undefined;

  constructor(address: ServerUrl) {
    this.#sdk = new StreamableHTTPClientTransport(parseUrl(address.url), {
      requestInit: { headers: parseHeaders(address.headers) },
      fetch: (url, init) => this.#fetch(url, init),
    });
    this.#sdk.onmessage = (message) => fieldsOf(message).id === ANSWERED || this.onmessage?.(message);
    this.#sdk.onerror = (error) => this.onerror?.(error);
    this.#sdk.onclose = () => this.onclose?.();
  }

  start(): Promise<void> {
    return this.#sdk.start();
  }

  setProtocolVersion(version: string): void {
    this.#sdk.setProtocolVersion(version);
  }

  async send(message: JSONRPCMessage, options?: TransportSendOptions): Promise<void> {
    if (!isRequest(message)) return this.#post(message, options);
    if (message.method === "initialize") this.#handshake = message;
    try {
      await this.#request(message, options);
    } catch (error) {
      // Some servers give an ordinary JSON-RPC error an HTTP status too.
      const text = error instanceof SdkHttpError && ![401, 403].includes(error.status) ? String(error.data.text) : "";
      const body = fieldsOf(parseExactJson(text));
      if (!body.error || body.id !== message.id) throw error;
      receive(text, this);
    }
  }

  /** Tells the server that the session is over, so that it can free it. A silent one isn't waited for. */
  async close(): Promise<void> {
    const giveUp = setTimeout(() => this.#sdk.close(), END_SESSION_MS);
    await this.#sdk.terminateSession().catch(() => {});
    clearTimeout(giveUp);
    await this.#sdk.close();
  }

  async #request(request: JSONRPCRequest, options?: TransportSendOptions): Promise<void> {
    await this.#renewing;
    const { sessionId } = this.#sdk;
    try {
      await this.#post(request, options);
    } catch (error) {
      // A server that has forgotten the session answers 404 and runs nothing, so sending again is safe.
      if (!(error instanceof SdkHttpError && error.status === 404 && sessionId && this.#handshake)) throw error;
      if (sessionId === this.#sdk.sessionId) {
        this.#renewing ??= this.#renewSession(this.#handshake).finally(() => {
          this.#renewing = undefined;
        });
      }
      await this.#renewing;
      await this.#post(request, options);
    }
  }

  async #renewSession(handshake: JSONRPCRequest): Promise<void> {
    const id = createNonce();
    await new Promise<void>((onAnswer, reject) => {
      this.#renewal = { id, onAnswer };
      this.#post({ ...handshake, id }, { onRequestStreamEnd: onAnswer }).catch(reject);
    });
    await this.#post({ jsonrpc: "2.0", method: "notifications/initialized" });
  }

  /** The SDK reads the message for its headers, and its `JSON.stringify` hands `#fetch` the exact text. */
  #post(message: JSONRPCMessage, options?: TransportSendOptions): Promise<void> {
    const toJSON = () => ({ text: stringifyJson(message), wantsAnswer: isRequest(message) });
    // The SDK would not know a request by an id that is a bigint.
    const outline = { ...message, ...(isRequest(message) && typeof message.id === "bigint" && { id: 0 }) };
    return this.#sdk.send(Object.defineProperty(outline, "toJSON", { value: toJSON }), options);
  }

  async #fetch(url: string | URL, init: RequestInit = {}): Promise<Response> {
    const { text, wantsAnswer = init.method === "GET" } = typeof init.body === "string" ? JSON.parse(init.body) : {};
    const response = await httpFetch(url, { ...init, body: text }, { maxBytes: MAX_MESSAGE_BYTES, sendOnce: true });
    if (!response.ok || !wantsAnswer) return response;
    // Every reply becomes a stream, so that the SDK reports one that ends with no answer.
    const headers = new Headers(response.headers);
    headers.set("content-type", EVENT_STREAM);
    return new Response(ReadableStream.from(this.#read(response)), { headers });
  }

  /** Delivers the reply's messages, and yields the events that the SDK needs to resume it. */
  async *#read(response: Response): AsyncGenerator<Uint8Array> {
    let events = "";
    const receiver = {
      onerror: this.onerror,
      onmessage: (message: JSONRPCMessage) => {
        if (!("method" in message)) events += `data: {"jsonrpc":"2.0","id":"${ANSWERED}","result":{}}\n\n`;
        if (this.#renewal && fieldsOf(message).id === this.#renewal.id) this.#renewal.onAnswer();
        else this.onmessage?.(message);
      },
    };
    if (!response.headers.get("content-type")?.toLowerCase().startsWith(EVENT_STREAM)) {
      return receive(await response.text(), receiver);
    }
    const parser = createParser({
      onRetry(ms) {
        events += `retry: ${ms}\n\n`;
      },
      onEvent({ id, event = "message", data }) {
        if (id) events += `id: ${id}\ndata:\n\n`;
        if (event === "message") receive(data, receiver);
      },
    });
    const decoder = new TextDecoder();
    for await (const chunk of response.body ?? []) {
      parser.feed(decoder.decode(chunk, { stream: true }));
      yield Buffer.from(events);
      events = "";
    }
  }
}

// A URL or a header may hold a secret, so these errors quote neither.
function parseUrl(text: string): URL {
  const url = URL.parse(text);
  if (url && !url.username && !url.password) return url;
  throw new ModelrigError(
    "mcp/bad-url",
    "Give the server's URL with no user name or password. Send those as a header.",
  );
}

function parseHeaders(headers: Record<string, string>): Headers {
  try {
    return new Headers(headers);
  } catch {
    throw new ModelrigError("mcp/bad-header", "A header's name or value holds a character that HTTP does not allow.");
  }
}

/**
 * The `Mcp-Param-*` headers that repeat the arguments marked `x-mcp-header`. An HTTP server of revision 2026-07-28
 * rejects a call without them, and the proxy's client, being on stdio, sends none. The SDK keeps its own copy private.
 */
export function parameterHeaders(schema: unknown, value: unknown): Record<string, string> {
  const { "x-mcp-header": name, properties } = fieldsOf(schema);
  if (isRecord(value) && isRecord(properties)) {
    const nested = Object.entries(properties).map(([key, inner]) => parameterHeaders(inner, value[key]));
    return Object.assign({}, ...nested);
  }
  const isScalar = ["string", "number", "bigint", "boolean"].includes(typeof value);
  return isScalar && typeof name === "string" && HEADER_NAME.test(name)
    ? { [`Mcp-Param-${name}`]: encodeHeader(String(value)) }
    : {};
}

function encodeHeader(text: string): string {
  const looksEncoded = text.startsWith("=?base64?") && text.endsWith("?=");
  const isPlain = /^[\t -~]+$/.test(text) && text === text.trim() && !looksEncoded;
  return isPlain ? text : `=?base64?${Buffer.from(text).toString("base64")}?=`;
}
