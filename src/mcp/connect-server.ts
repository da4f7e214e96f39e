import {
  type CallToolRequest,
  Client,
  ProtocolError,
  type RequestOptions,
  SdkHttpError,
  type Tool,
} from "@modelcontextprotocol/client";
import manifest from "../../package.json" with { type: "json" };
import { ModelrigError } from "../base/errors.js";
import type { Env, McpServerConfig } from "../base/rig-config.js";
import { parameterHeaders } from "./http-transport.js";
import { configuredAddress, describeFailure, serverTransport } from "./server-transport.js";

export const IDENTITY = { name: manifest.name, version: manifest.version };
/** The caller's signal holds the real deadline. Without this, the SDK would end a call after a minute. */
export const NO_TIMEOUT_MS = 2 ** 31 - 1;
const START_TIMEOUT_MS = 60_000;
const STDERR_TAIL_CHARS = 600;

export interface ConnectedServer {
  name: string;
  trusted: boolean;
  client: Client;
  tools: Tool[];
}

export interface ConnectOptions {
  /** Where a server's command runs. */
  cwd: string;
  env: Env;
  signal?: AbortSignal;
}

/** Starts or reaches one of rig.yaml's servers, and lists its tools. */
export async function connectServer(name: string, config: McpServerConfig, options: ConnectOptions) {
  const within = { timeout: START_TIMEOUT_MS, signal: options.signal };
  let stderrTail = "";
  // The server's stderr is kept from the terminal: once tools run, it may hold screened text.
  const onStderr = (text: string) => {
    stderrTail = (stderrTail + text).slice(-STDERR_TAIL_CHARS);
  };

  async function connect(mode: "legacy" | "auto"): Promise<ConnectedServer> {
    const transport = serverTransport({ ...configuredAddress(config, options.cwd, options.env), onStderr });
    const client = new Client(IDENTITY, { versionNegotiation: { mode } });
    try {
      await client.connect(transport, within);
      // The SDK's cache cannot hold a large integer.
      const { tools } = client.getServerCapabilities()?.tools
        ? await client.listTools(undefined, { ...within, cacheMode: "bypass" })
        : { tools: [] };
      return { name, trusted: config.trusted === true, client, tools };
    } catch (error) {
      await transport.close();
      throw error;
    }
  }

  try {
    // The handshake goes first, because some older servers exit when they are asked for their revisions.
    return await connect("legacy").catch((error) => {
      if (error instanceof ProtocolError || (error instanceof SdkHttpError && error.status === 400))
        return connect("auto");
      throw error;
    });
  } catch (error) {
    if (error instanceof ModelrigError) throw new ModelrigError(error.code, `mcp_servers.${name}: ${error.message}`);
    const said = stderrTail.trim() && `\nIt wrote:\n${stderrTail.trim()}`;
    throw new ModelrigError("mcp/cannot-connect", `The MCP server \`${name}\` ${describeFailure(error)}.${said}`);
  }
}

/** Not the SDK's `callTool`, whose check of the output schema rejects a large integer after the tool has run. */
export function callTool(server: ConnectedServer, params: CallToolRequest["params"], options: RequestOptions) {
  const { client, tools } = server;
  const { inputSchema } = tools.find(({ name }) => name === params.name) ?? {};
  const headers = client.getProtocolEra() === "modern" ? parameterHeaders(inputSchema, params.arguments) : undefined;
  return client.request({ method: "tools/call", params }, { timeout: NO_TIMEOUT_MS, headers, ...options });
}
