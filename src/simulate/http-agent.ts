import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { createMcpHandler, Server, type Tool } from "@modelcontextprotocol/server";
import manifest from "../../package.json" with { type: "json" };
import { digest } from "../base/digest.js";
import { ModelrigError } from "../base/errors.js";
import { httpFetch } from "../base/http.js";
import { fieldsOf, parseJson } from "../base/json.js";
import { BAD_AGENT, type CallTool, type OwnAgent, type SimulatedTool } from "./own-agent.js";

const MAX_ANSWER_BYTES = 10 * 1024 * 1024;
/** These mean a wrong address or wrong credentials, so every trial would fail alike. */
const MISDIRECTED = [301, 302, 307, 308, 401, 403, 404, 405];

/** An agent behind a URL. Each trial serves it the scenario's tools from an MCP server of its own. */
export function httpAgent(address: string): OwnAgent {
  const url = URL.parse(address);
  if (!url) throw new ModelrigError(BAD_AGENT, "--agent is not a valid URL.");
  // The rest of the address may hold a secret.
  const name = url.origin + url.pathname;
  return {
    name,
    version: digest(address),
    async run({ prompt, system, tools, signal }, call) {
      const server = await serveTools(tools, call);
      try {
        const body = JSON.stringify({ prompt, system, mcp_url: server.url });
        const request = { method: "POST", headers: { "content-type": "application/json" }, body, signal };
        const response = await httpFetch(url, request, { maxBytes: MAX_ANSWER_BYTES, sendOnce: true });
        const failure = `${name} answered HTTP ${response.status}.`;
        if (MISDIRECTED.includes(response.status)) {
          throw new ModelrigError(BAD_AGENT, `${failure} Check the URL and its credentials, and that it takes a POST.`);
        }
        if (!response.ok) throw new Error(failure);
        return fieldsOf(parseJson(await response.text())).answer;
      } finally {
        await server.close();
      }
    },
  };
}

/** Serves tools on loopback, under a path that no other program on the machine can guess. */
async function serveTools(tools: readonly SimulatedTool[], call: CallTool) {
  const listed = tools.map(({ run: _run, inputSchema, ...tool }) => ({
    ...tool,
    inputSchema: { ...inputSchema, type: "object" },
  })) as Tool[];
  const handler = createMcpHandler(() => {
    const mcp = new Server({ name: manifest.name, version: manifest.version }, { capabilities: { tools: {} } });
    mcp.setRequestHandler("tools/list", () => ({ tools: listed }));
    mcp.setRequestHandler("tools/call", async ({ params }) => {
      const { content: text, isError } = await call(params.name, params.arguments);
      return { content: [{ type: "text", text }], isError };
    });
    return mcp;
  });
  const path = `/${randomUUID()}/mcp`;
  const answer = (request: Request) =>
    new URL(request.url).pathname === path ? handler.fetch(request) : new Response(null, { status: 404 });
  const server = createServer(getRequestListener(answer, { overrideGlobalObjects: false }));
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}${path}`,
    async close() {
      server.close().closeAllConnections();
      await handler.close();
    },
  };
}
