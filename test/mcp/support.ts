import { once } from "node:events";
import { realpathSync } from "node:fs";
import { join } from "node:path";
import { serve } from "@hono/node-server";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { createMcpHandler } from "@modelcontextprotocol/server";
import { onTestFinished } from "vitest";
import { stringifyJson } from "../../src/base/json.js";
import { BIN, ROOT, tempFolder } from "../support/cli.js";
import { notesServer } from "./notes-server.js";
import { rawAnswer } from "./raw-server.js";

const official = (name) => join(ROOT, "node_modules/@modelcontextprotocol", name, "dist/index.js");

export const FILESYSTEM = [process.execPath, official("server-filesystem")];
export const EVERYTHING = [process.execPath, official("server-everything"), "stdio"];
export const MEMORY = [process.execPath, official("server-memory")];
export const NOTES = [process.execPath, join(import.meta.dirname, "notes-server.js")];

export const CURRENT = { versionNegotiation: { mode: { pin: "2026-07-28" } } };
export const REVISIONS = [
  ["a handshake revision", {}],
  ["2026-07-28", CURRENT],
];

export const textOf = async (result) => (await result).content[0].text;
export const started = ([command, ...args], more = {}) => ({ command, args, ...more });

/** The official client, talking to a proxy for all the servers of this rig.yaml. */
export async function connectToProject(rig, { files = {}, ...options } = {}) {
  const cwd = realpathSync(tempFolder({ "modelrig/rig.yaml": JSON.stringify(rig), ...files }));
  return { cwd, ...(await connect([process.execPath, BIN, "proxy", "--project", "modelrig"], { cwd, ...options })) };
}

export const proxied = (server, ...flags) => [process.execPath, BIN, "proxy", ...flags, "--", ...server];

/** The official client, talking to this command until the test ends. */
export async function connect(
  [command, ...args],
  { env = {}, cwd = tempFolder(), prepare = (_) => {}, ...options } = {},
) {
  const transport = new StdioClientTransport({ command, args, env: { HOME: cwd, ...env }, cwd, stderr: "pipe" });
  const output = { stderr: "" };
  transport.stderr.on("data", (chunk) => {
    output.stderr += chunk;
  });
  const client = new Client({ name: "test", version: "1.0.0" }, options);
  prepare(client);
  onTestFinished(() => client.close());
  await client.connect(transport);
  return { client, transport, output, call: (name, args = {}) => client.callTool({ name, arguments: args }) };
}

/** Answers on loopback with `fetch` until the test ends. */
export async function listen(fetch) {
  const server = serve({ fetch, hostname: "127.0.0.1", port: 0, overrideGlobalObjects: false });
  await once(server, "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return `http://127.0.0.1:${server.address().port}/`;
}

/** The notes server over HTTP. It wants the token `s3cret`. */
export async function notesOverHttp() {
  const calls = [];
  const handler = createMcpHandler(() => notesServer((name, context) => calls.push({ name, context })));
  const url = await listen((request) =>
    request.headers.get("authorization") === "Bearer s3cret"
      ? handler.fetch(request)
      : new Response("Who are you?", { status: 401 }),
  );
  return { url, calls };
}

/** The three ways to reach raw-server.js, each as an entry of `mcp_servers`. */
export const RAW_SERVERS = [
  ["stdio", async () => ({ command: process.execPath, args: [join(import.meta.dirname, "raw-server.js")] })],
  ["HTTP with JSON", () => rawOverHttp("application/json", (json) => json)],
  ["HTTP with events", () => rawOverHttp("text/event-stream", (json) => `data: ${json}\r\n\r\n`)],
];

async function rawOverHttp(type, frame) {
  const url = await listen(async (request) => {
    if (request.method !== "POST") return new Response(null, { status: 405 });
    const json = rawAnswer(await request.text());
    return json
      ? new Response(frame(json), { headers: { "content-type": type } })
      : new Response(null, { status: 202 });
  });
  return { url };
}

export const lines = (...messages) =>
  messages.map((message) => `${stringifyJson({ jsonrpc: "2.0", ...message })}\n`).join("");
export const callLine = (name, id = 1, args = {}) => ({ id, method: "tools/call", params: { name, arguments: args } });
