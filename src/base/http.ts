// The one HTTP client. Every connection that modelrig opens goes through `httpRequest`.

import { subscribe } from "node:diagnostics_channel";
import type { Socket } from "node:net";
import { unescape as unescapeUrl } from "node:querystring";
import type { Readable } from "node:stream";
import type { Dispatcher } from "undici";
import { untilAborted } from "./clock.js";
import { cached } from "./collections.js";
import { ModelrigError } from "./errors.js";
import type { Env } from "./rig-config.js";
import { parseHttpUrl } from "./text.js";

export interface HttpOptions {
  /** The cap on a reply's body, or on each event of a stream. */
  maxBytes: number;
  /** Holds the proxy variables. */
  env?: Env;
  /**
   * For a request that must not arrive twice, such as a tool call. It gets a connection of its own, which cannot have
   * gone stale, and is never sent again.
   */
  sendOnce?: boolean;
}

/** No usable reply came. The message holds the host, and never a path, a header or a body. */
export class HttpError extends ModelrigError {
  override readonly name = "HttpError";
  /** `network` may be gone on the next try. `tls` and `proxy` are mistakes in the settings. */
  readonly reason: "network" | "tls" | "proxy" | "too-large";

  constructor(reason: HttpError["reason"], message: string) {
    super(`http/${reason}`, message);
    this.reason = reason;
  }
}

const STREAM_TYPE = /^(?:text\/event-stream|application\/vnd\.amazon\.eventstream)/i;
const STATUSES_WITHOUT_BODY = [204, 205, 304];

export interface HttpReply {
  status: number;
  headers: Headers;
  /** An event stream as it arrives, or any other body read whole. */
  body: Buffer | ReadableStream<Uint8Array>;
}

/** `httpRequest` in the shape of `fetch`. */
export async function httpFetch(target: string | URL, init: RequestInit, options: HttpOptions): Promise<Response> {
  const { body, ...head } = await httpRequest(target, init, options);
  return new Response(STATUSES_WITHOUT_BODY.includes(head.status) ? null : body, head);
}

/**
 * Unlike `fetch`, it obeys the proxy variables, caps the reply and has no timeout once connected: the caller's signal
 * sets that. It never follows a redirect, which would carry the text and the key to a host that nobody configured.
 */
export async function httpRequest(target: string | URL, init: RequestInit, options: HttpOptions): Promise<HttpReply> {
  const url = new URL(target);
  const signal = init.signal ?? undefined;
  const proxyUrl = findProxy(url, options.env ?? process.env);
  const request: Dispatcher.RequestOptions = {
    origin: url.origin,
    path: url.pathname + url.search,
    method: init.method ?? "GET",
    headers: requestHeaders(url, init.headers),
    body:
      typeof init.body === "string" ? init.body : init.body && Buffer.from(await new Response(init.body).arrayBuffer()),
    signal,
  };
  const explain = (error: unknown) => (signal?.aborted ? signal.reason : toHttpError(error, url, proxyUrl));
  const send = async (keepsAlive: boolean) => {
    const dispatcher = await findDispatcher(proxyUrl, keepsAlive);
    signal?.throwIfAborted();
    return dispatcher.request(request);
  };
  try {
    // The other idle sockets may be stale too, so the second try takes none of them.
    const sent = send(!options.sendOnce).catch((error) =>
      staleErrors.has(error) ? send(false) : Promise.reject(error),
    );
    // undici notices an abort only once it has connected.
    const { statusCode: status, headers: received, body } = await untilAborted(sent, signal);
    const headers = new Headers();
    for (const [name, values = []] of Object.entries(received)) headers.set(name, [values].flat().join(", "));
    const isStream = status === 200 && STREAM_TYPE.test(headers.get("content-type") ?? "");
    const count = sizeCounter(url.host, options.maxBytes, isStream);
    return { status, headers, body: isStream ? toWebStream(body, count, explain) : await readWhole(body, count) };
  } catch (error) {
    throw explain(error);
  }
}

function requestHeaders({ username, password }: URL, given: RequestInit["headers"]): Record<string, string> {
  const headers: Record<string, string> = { "user-agent": "modelrig" };
  if (username || password) {
    headers.authorization = `Basic ${Buffer.from(`${unescapeUrl(username)}:${unescapeUrl(password)}`).toString("base64")}`;
  }
  for (const [name, value] of given instanceof Headers ? given : new Headers(given)) headers[name] = value;
  return headers;
}

/** Is given each chunk of a body, and throws once the body, or one event of a stream, is past the limit. */
type Count = (chunk: Buffer) => void;

function sizeCounter(host: string, maxBytes: number, isStream: boolean): Count {
  let size = 0;
  return (chunk) => {
    size += chunk.length;
    if (size > maxBytes) {
      throw new HttpError("too-large", `${host} sent a reply past the limit of ${maxBytes / 2 ** 20} MiB.`);
    }
    // A blank line ends an event.
    if (isStream && (chunk.includes("\n\n") || chunk.includes("\n\r\n"))) size = 0;
  };
}

async function readWhole(body: Readable, count: Count): Promise<Buffer> {
  const chunks: Buffer[] = [];
  for await (const chunk of body) {
    count(chunk);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

function toWebStream(body: Readable, count: Count, explain: (error: unknown) => unknown): ReadableStream<Uint8Array> {
  const chunks = body[Symbol.asyncIterator]();
  return new ReadableStream({
    async pull(controller) {
      try {
        const { done, value } = await chunks.next();
        if (done) return controller.close();
        count(value);
        controller.enqueue(value);
      } catch (error) {
        body.destroy();
        throw explain(error);
      }
    },
    // This closes the socket at once. The iterator would notice only after its next chunk, which may never come.
    cancel: () => void body.destroy(),
  });
}

function toHttpError(error: unknown, { host }: URL, proxyUrl: string | undefined): HttpError {
  if (error instanceof HttpError) return error;
  const { code = "no code", message = "" } = error as NodeJS.ErrnoException;
  // A certificate doesn't mend itself, and a guard must not fail open for ever on one.
  if (/CERT|UNABLE_TO_VERIFY|EPROTO|ERR_SSL_WRONG|ERR_SSL_PACKET|PRX_TLS/.test(code)) {
    const remedy = "If its certificate authority is private, name that authority's file in NODE_EXTRA_CA_CERTS.";
    return new HttpError("tls", `No trusted TLS connection to ${host} (${code}). ${remedy}`);
  }
  // undici gives the status of a refused tunnel only in its message.
  const [, status] = /^Proxy response \((\d{3})\)/.exec(message) ?? [];
  if (!status) {
    return new HttpError(
      "network",
      `The connection to ${host}${proxyUrl ? " through the proxy" : ""} failed (${code}).`,
    );
  }
  const refused = `The proxy answered HTTP ${status} when asked for ${host}.`;
  return Number(status) >= 500
    ? new HttpError("network", refused)
    : new HttpError("proxy", `${refused} Check the user and password in HTTPS_PROXY, or list the host in NO_PROXY.`);
}

export function isLoopback({ hostname }: URL): boolean {
  return /^(?:localhost|127(?:\.\d{1,3}){3}|\[::1\])$/.test(hostname);
}

/** undici's own reader of these variables would send loopback to the proxy, and reads only `process.env`. */
export function findProxy(url: URL, env: Env): string | undefined {
  const read = (name: string) => env[name] || env[name.toUpperCase()];
  const proxy = read(url.protocol === "https:" ? "https_proxy" : "http_proxy");
  if (!proxy || isLoopback(url)) return undefined;
  const names = [url.hostname, `${url.hostname}:${url.port || (url.protocol === "https:" ? 443 : 80)}`];
  const isExempt = (read("no_proxy") ?? "")
    .toLowerCase()
    .split(/[\s,]+/)
    .map((entry) => entry.replace(/^\*?\./, ""))
    .some((entry) => entry === "*" || (entry && names.some((name) => `.${name}`.endsWith(`.${entry}`))));
  if (isExempt) return undefined;
  const proxyUrl = proxy.includes("://") ? proxy : `http://${proxy}`;
  if (parseHttpUrl(proxyUrl)) return proxyUrl;
  throw new HttpError("proxy", "Set HTTPS_PROXY and HTTP_PROXY to URLs that start with http:// or https://.");
}

const TUNNEL_TIMEOUT_MS = 10_000;
const dispatchers = new Map<string, Dispatcher>();
let undici: Promise<typeof import("undici")> | undefined;

/** Loads undici, which takes some 80 ms. For a caller that times its first request. */
export function loadHttpClient(): Promise<typeof import("undici")> {
  if (!undici) subscribe("undici:client:sendHeaders", watchSocket);
  undici ??= import("undici");
  return undici;
}

async function findDispatcher(proxyUrl: string | undefined, keepsAlive: boolean): Promise<Dispatcher> {
  const { Agent, Pool, ProxyAgent } = await loadHttpClient();
  return cached(dispatchers, `${keepsAlive} ${proxyUrl}`, () => {
    // undici's default timeouts would end a slow model's call after five minutes, whatever the caller allowed.
    const settings = { headersTimeout: 0, bodyTimeout: 0, pipelining: keepsAlive ? 1 : 0, keepAliveMaxTimeout: 30_000 };
    if (!proxyUrl) return new Agent(settings);
    // An abort doesn't reach a tunnel that is still opening, whose socket would keep the process alive.
    const clientFactory = (origin: URL, given: object) =>
      new Pool(origin, { ...given, headersTimeout: TUNNEL_TIMEOUT_MS });
    return new ProxyAgent({ ...settings, uri: proxyUrl, clientFactory });
  });
}

/** Errors of sockets that had served a request before. A server may close such a one just as the next is written to it. */
const staleErrors = new WeakSet<object>();
const requestsBySocket = new WeakMap<Socket, number>();

function watchSocket(message: unknown): void {
  const { socket } = message as { socket: Socket };
  const requests = (requestsBySocket.get(socket) ?? 0) + 1;
  requestsBySocket.set(socket, requests);
  if (requests === 2) socket.prependOnceListener("error", (error) => staleErrors.add(error));
}
