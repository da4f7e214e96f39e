// The vendors' SDKs address, sign and send each request, over the shared HTTP client. Their retries, logs and errors
// aren't used: callers own the retries, and a log or an error may quote the prompt.
import { createParser } from "eventsource-parser";
import { untilAborted } from "../base/clock.js";
import { HttpError, type HttpReply, httpRequest, loadHttpClient } from "../base/http.js";
import { fieldsOf, parseExactJson, parseJson, stringifyJson } from "../base/json.js";
import type { Collector, Target } from "./adapter.js";
import { ModelError } from "./model-error.js";
import { Rejection, throwIfFailure } from "./read-failure.js";
import type { Endpoint } from "./resolve-endpoint.js";
import { openSdkClient, type SdkFetchOptions } from "./sdk-clients.js";

/** Some thirty times the longest answer that a model writes. */
export const MAX_REPLY_BYTES = 16 * 1024 * 1024;
/** Each few characters of a streamed answer come in an event of some hundred bytes. */
const MAX_STREAM_BYTES = 8 * MAX_REPLY_BYTES;
/** The longest delay that a timer takes. The caller's signal sets the real limit. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;

/**
 * Posts JSON to a path of the API, and gives the reply's body: parsed, or built by `collector` if it is a stream.
 * It throws a `Rejection` when the provider says that the call failed, and otherwise a `ModelError`.
 */
export type Post = (path: string, body: object, signal?: AbortSignal, collector?: Collector) => Promise<unknown>;

/** Carries an error of ours through an SDK, which would reword it or keep only a part. */
class Carrier extends Error {
  constructor(readonly carried: unknown) {
    super("The call failed.");
  }
}

/** Each is kept beside an empty response, because copying a reply into one costs more CPU than parsing it. */
const replies = new WeakMap<Response, HttpReply>();

export async function connect(target: Target): Promise<Post> {
  const { endpoint } = target;

  async function fetch(url: string | URL | Request, init: RequestInit & SdkFetchOptions = {}): Promise<Response> {
    try {
      const { method, headers, body, callerSignal: signal } = init;
      const options = { maxBytes: MAX_REPLY_BYTES, env: endpoint.env };
      const reply = await httpRequest(String(url), { method, headers, body, signal }, options);
      if (reply.status >= 300) throw new Rejection(reply.status, reply.headers, parseJson(String(reply.body)));
      // A stream goes through the SDK, since Bedrock's turns it into events.
      if (!Buffer.isBuffer(reply.body)) return new Response(reply.body, reply);
      const response = new Response();
      replies.set(response, reply);
      return response;
    } catch (error) {
      throw new Carrier(error);
    }
  }

  const open = () => openSdkClient(target, { fetch, maxRetries: 0, timeout: NO_TIMEOUT_MS, logLevel: "off" });
  let [sdk] = await Promise.all([open(), loadHttpClient()]);

  async function send(path: string, body: string, callerSignal?: AbortSignal): Promise<Response> {
    try {
      const options = { body, headers: await sdk.headers(), fetchOptions: { callerSignal } };
      return await sdk.client.post(path, options).asResponse();
    } catch (error) {
      const carried = findCarried(error);
      // A client keeps the credentials that it found, or its failure to find any.
      const isUnauthorised = !carried || (carried instanceof Rejection && [401, 403].includes(carried.status));
      if (isUnauthorised && endpoint.profile.platform && !callerSignal?.aborted) sdk = await open();
      throw carried ?? new ModelError("auth", `${target.id} could not sign its call. ${sdk.credentialsRemedy}`);
    }
  }

  return async (path, body, signal, collector) => {
    try {
      const response = await untilAborted(send(path, withoutLoneSurrogates(stringifyJson(body)), signal), signal);
      // Some servers answer whole even when asked for a stream.
      const whole = replies.get(response);
      let reply: unknown;
      if (whole) reply = parseExactJson(String(whole.body));
      else if (collector) reply = await readStream(target, response, collector);
      else await response.body?.cancel();
      throwIfFailure(reply, (whole ?? response).headers);
      return reply;
    } catch (error) {
      signal?.throwIfAborted();
      throw error instanceof HttpError ? connectionError(endpoint, error) : error;
    }
  };
}

/** The SDKs' own readers of streams would round large ids, and would take a stream that just stops for a whole answer. */
async function readStream({ id }: Target, { body, headers }: Response, collector: Collector): Promise<unknown> {
  const parser = createParser({
    onEvent({ data }) {
      const event = fieldsOf(parseExactJson(data));
      throwIfFailure(event, headers);
      collector.add(event);
    },
  });
  const decoder = new TextDecoder();
  let bytes = 0;
  for await (const chunk of body ?? []) {
    bytes += chunk.length;
    if (bytes > MAX_STREAM_BYTES) throw new ModelError("malformed", `${id} sent a stream past the limit of 128 MiB.`);
    parser.feed(decoder.decode(chunk, { stream: true }));
  }
  const reply = collector.end();
  if (!reply) throw new ModelError("network", `${id} ended its stream before its answer. Try again.`);
  return reply;
}

/** Providers answer 400 to half a character, so one in a web page would otherwise stop every call that quotes it. */
function withoutLoneSurrogates(json: string): string {
  if (!json.includes("\\ud")) return json;
  return json.replace(/\\(?:\\|ud[89a-f][0-9a-f]{2})/g, (match) => (match.length === 2 ? match : "\ufffd"));
}

function findCarried(error: unknown): unknown {
  if (error instanceof Carrier) return error.carried;
  return error instanceof Error ? findCarried(error.cause) : undefined;
}

function connectionError({ urlSetting }: Endpoint, { reason, message }: HttpError): ModelError {
  if (reason === "too-large") return new ModelError("malformed", message);
  if (reason === "network")
    return new ModelError("network", `${message} Check that the server is up, and ${urlSetting}.`);
  return new ModelError("bad-request", reason === "tls" ? `${message} Otherwise check ${urlSetting}.` : message);
}
