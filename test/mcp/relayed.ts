import { vi } from "vitest";
import { buildGuards } from "../../src/guard/build-guards.js";
import { ProxyGuard } from "../../src/mcp/proxy-guard.js";
import { Relay } from "../../src/mcp/relay.js";

export const TOOLS = [
  { name: "read", annotations: { readOnlyHint: true } },
  { name: "local", annotations: { readOnlyHint: true, openWorldHint: false } },
  { name: "write" },
];
export const text = (value) => ({ type: "text", text: value });
export const until = (condition) => vi.waitUntil(condition, { timeout: 30_000, interval: 1 });

/** A relay whose client and server the test plays. */
export function relayed({
  moderator = undefined,
  clock = undefined,
  tripwire = undefined,
  actions = undefined,
  ...options
} = {}) {
  const side = () => ({
    got: [],
    async send(message) {
      this.got.push(message);
    },
    says(message) {
      this.onmessage({ jsonrpc: "2.0", ...message });
    },
  });
  const [client, server, logs] = [side(), side(), []];
  const log = (entry) => logs.push(entry);
  const guards = buildGuards({ moderator, clock, tripwire, actions, log, env: {} });
  const guard = new ProxyGuard({ guards, log, clock, ...options });
  new Relay({ client, server, guard, log });

  let lastId = 0;
  const withId = ({ got }, id) => got.find((message) => message.id === id);
  /** Resolves with what the client gets, when the server (if it is asked) gives `reply`. */
  async function ask(method, params, reply) {
    const id = ++lastId;
    client.says({ id, method, params });
    await until(() => withId(server, id) ?? withId(client, id));
    if (withId(server, id)) server.says({ id, ...reply });
    return until(() => withId(client, id));
  }
  const call = (name, result = { content: [] }) => ask("tools/call", { name }, { result });
  const runs = async (name) => withId(server, (await call(name)).id) !== undefined;
  const list = (tools = TOOLS) => ask("tools/list", {}, { result: { tools } });
  return { client, server, guard, logs, ask, call, runs, list };
}
