import http, { type IncomingHttpHeaders } from "node:http";
import { urlToHttpOptions } from "node:url";
import { ModelError } from "./model-error.js";
import type { Endpoint } from "./resolve-endpoint.js";

export interface HttpReply {
  status: number;
  headers: IncomingHttpHeaders;
  text: string;
}

export type Post = (headers: Record<string, string>, json: string, signal?: AbortSignal) => Promise<HttpReply>;

/** Some thirty times the longest answer that a model writes. */
export const MAX_REPLY_BYTES = 16 * 1024 * 1024;

// Idle sockets close before the five seconds after which many servers drop them.
const AGENT_OPTIONS = { keepAlive: true, timeout: 4_000 };

/**
 * Posts JSON to one path of an endpoint. It uses `node:http` because `fetch` costs several times the CPU, ignores
 * proxy variables, and follows redirects, which would carry the prompt and the key to another host.
 */
export async function createPost(endpoint: Endpoint, pathname: string): Promise<Post> {
  const url = Object.assign(new URL(endpoint.baseUrl), { pathname });
  const transport = url.protocol === "https:" ? await import("node:https") : http;
  const agent = endpoint.proxyUrl
    ? (await import("./proxy-agent.js")).proxyAgent(endpoint.proxyUrl, AGENT_OPTIONS)
    : new transport.Agent(AGENT_OPTIONS);
  const { protocol, hostname, port, path, auth } = urlToHttpOptions(url);

  return (headers, json, signal) =>
    new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const request = transport.request({ protocol, hostname, port, path, auth, agent, headers, method: "POST" });
      const fail = (reason: unknown) => {
        signal?.removeEventListener("abort", abort);
        reject(reason);
        request.destroy();
      };
      const abort = () => fail(signal?.reason);
      const disconnect = (error: NodeJS.ErrnoException) => fail(connectionError(endpoint, error.code));
      signal?.addEventListener("abort", abort);
      request.on("proxyConnect", ({ statusCode }: { statusCode: number }) => {
        if (statusCode !== 200) fail(proxyError(url.host, statusCode));
      });
      request.on("error", disconnect).on("response", (response) => {
        const chunks: Buffer[] = [];
        let bytes = 0;
        response.on("error", disconnect).on("data", (chunk: Buffer) => {
          bytes += chunk.length;
          if (bytes <= MAX_REPLY_BYTES) chunks.push(chunk);
          else fail(new ModelError("malformed", `${url.host} sent a reply past the limit of 16 MiB.`));
        });
        response.on("end", () => {
          signal?.removeEventListener("abort", abort);
          const text = Buffer.concat(chunks).toString();
          resolve({ status: response.statusCode ?? 0, headers: response.headers, text });
        });
      });
      request.end(withoutLoneSurrogates(json));
    });
}

/** Providers answer 400 to half a character, so one in a web page would otherwise stop every call that quotes it. */
function withoutLoneSurrogates(json: string): string {
  if (!json.includes("\\ud")) return json;
  return json.replace(/\\(?:\\|ud[89a-f][0-9a-f]{2})/g, (match) => (match.length === 2 ? match : "\ufffd"));
}

function connectionError({ baseUrl, urlSetting, proxyUrl }: Endpoint, code = "no code"): ModelError {
  // A certificate doesn't mend itself, and a guard must not fail open for ever on one.
  if (/CERT|UNABLE_TO_VERIFY|EPROTO|ERR_SSL_WRONG/.test(code)) {
    return new ModelError(
      "bad-request",
      `No trusted TLS connection to ${baseUrl.host} (${code}). Check ${urlSetting}, or name your certificate authority's file in NODE_EXTRA_CA_CERTS.`,
    );
  }
  const settings = proxyUrl ? `${urlSetting} and the proxy variables` : urlSetting;
  return new ModelError(
    "network",
    `The connection to ${baseUrl.host} failed (${code}). Check that the server is up, and ${settings}.`,
  );
}

function proxyError(host: string, status: number): ModelError {
  const refused = `The proxy answered HTTP ${status} when asked for ${host}.`;
  return status >= 500
    ? new ModelError("network", `${refused} Try again later.`)
    : new ModelError(
        "bad-request",
        `${refused} Check the user and password in HTTPS_PROXY, or list the host in NO_PROXY.`,
      );
}
