// The vendors' SDKs address, sign and send each request, over the shared HTTP client. Their retries, logs and errors
// aren't used: callers own the retries, and a log or an error may quote the prompt.
import { systemClock, untilAborted, withDeadline } from "../base/clock.js";
import { HttpError, httpFetch, loadHttpClient } from "../base/http.js";
import { stringifyJson } from "../base/json.js";
import type { Target } from "./adapter.js";
import { ModelError } from "./model-error.js";
import { Rejection } from "./read-failure.js";
import type { Endpoint } from "./resolve-endpoint.js";
import { openSdkClient } from "./sdk-clients.js";

/** Some thirty times the longest answer that a model writes. */
export const MAX_REPLY_BYTES = 16 * 1024 * 1024;
/** The longest delay that a timer takes. The caller's signal sets the real limit. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;

/** Posts JSON to a path of the API. It throws a `Rejection` for a status other than 2xx, and otherwise a `ModelError`. */
export type Post = (path: string, body: object, signal?: AbortSignal) => Promise<Response>;

export async function connect(target: Target): Promise<Post> {
  const { endpoint } = target;
  // An SDK's own error for a status would keep only a part of the body.
  const fetch = async (url: string | URL | Request, init: RequestInit = {}) => {
    const response = await httpFetch(String(url), init, { maxBytes: MAX_REPLY_BYTES, env: endpoint.env });
    if (!response.ok) throw new Rejection(response, await response.text());
    return response;
  };
  const settings = { fetch, maxRetries: 0, timeout: NO_TIMEOUT_MS, logLevel: "off" } as const;
  const [{ client, headers }] = await Promise.all([openSdkClient(target, settings), loadHttpClient()]);

  // The SDK gets a signal of its own, because OpenAI's never removes its listener from one.
  return (path, body, parent) =>
    withDeadline(systemClock, NO_TIMEOUT_MS, parent, async (signal) => {
      try {
        const json = withoutLoneSurrogates(stringifyJson(body));
        return await untilAborted(client.post(path, { body: json, headers, signal }).asResponse(), signal);
      } catch (error) {
        signal.throwIfAborted();
        throw unwrap(endpoint, error);
      }
    });
}

/** Providers answer 400 to half a character, so one in a web page would otherwise stop every call that quotes it. */
function withoutLoneSurrogates(json: string): string {
  if (!json.includes("\\ud")) return json;
  return json.replace(/\\(?:\\|ud[89a-f][0-9a-f]{2})/g, (match) => (match.length === 2 ? match : "\ufffd"));
}

/** Finds our own error inside the SDK's. */
function unwrap(endpoint: Endpoint, error: unknown): unknown {
  for (let cause = error; cause instanceof Error; cause = cause.cause) {
    if (cause instanceof Rejection) return cause;
    if (cause instanceof HttpError) return connectionError(endpoint, cause);
  }
  // An SDK drops the cause of a failure whose message speaks of a timeout.
  return connectionError(endpoint, new HttpError("network", `The connection to ${endpoint.baseUrl.host} timed out.`));
}

function connectionError({ urlSetting }: Endpoint, { reason, message }: HttpError): ModelError {
  if (reason === "too-large") return new ModelError("malformed", message);
  if (reason === "network")
    return new ModelError("network", `${message} Check that the server is up, and ${urlSetting}.`);
  return new ModelError("bad-request", reason === "tls" ? `${message} Otherwise check ${urlSetting}.` : message);
}
