import type { Agent, AgentOptions } from "node:http";
import { HttpsProxyAgent } from "https-proxy-agent";
import { ModelError } from "./model-error.js";

/** Tunnels through a proxy with CONNECT, so the proxy sees neither the key nor the prompt of an https call. */
export function proxyAgent(proxyUrl: string, options: AgentOptions): Agent {
  if (!/^https?:$/.test(URL.parse(proxyUrl)?.protocol ?? "")) {
    throw new ModelError("bad-request", "Set HTTPS_PROXY and HTTP_PROXY to URLs that start with http:// or https://.");
  }
  return new HttpsProxyAgent(proxyUrl, options);
}
