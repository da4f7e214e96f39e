import type { Agent, AgentOptions } from "node:http";
import { HttpsProxyAgent } from "https-proxy-agent";
import { type Clock, systemClock, withDeadline } from "../base/clock.js";
import { ModelError } from "./model-error.js";

const TUNNEL_TIMEOUT_MS = 10_000;

/** Tunnels through a proxy with CONNECT, so the proxy sees neither the key nor the prompt of an https call. */
export function proxyAgent(proxyUrl: string, options: AgentOptions, clock: Clock = systemClock): Agent {
  if (!/^https?:$/.test(URL.parse(proxyUrl)?.protocol ?? "")) {
    throw new ModelError("bad-request", "Set HTTPS_PROXY and HTTP_PROXY to URLs that start with http:// or https://.");
  }
  const agent = new HttpsProxyAgent(proxyUrl, options);
  const connect = agent.connect.bind(agent);
  // Aborting a request doesn't reach a tunnel that is still opening, whose socket would keep the process alive.
  agent.connect = (request, target) =>
    withDeadline(clock, TUNNEL_TIMEOUT_MS, undefined, (signal) => {
      Object.assign(agent.connectOpts, { signal });
      return connect(request, target);
    });
  return agent;
}
