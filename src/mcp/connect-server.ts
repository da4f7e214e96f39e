import { Client, ProtocolError, SdkHttpError, type Tool } from "@modelcontextprotocol/client";
import manifest from "../../package.json" with { type: "json" };
import { ModelrigError } from "../base/errors.js";
import type { Env, McpServerConfig } from "../base/rig-config.js";
import { describeFailure } from "./describe-failure.js";
import { endSession, type ServerAddress, serverTransport } from "./server-transport.js";

const START_TIMEOUT_MS = 60_000;
const STDERR_TAIL_CHARS = 600;

export interface ConnectedServer {
  name: string;
  trusted: boolean;
  client: Client;
  tools: Tool[];
  close(): Promise<void>;
}

export interface ConnectOptions {
  /** Where a server's command runs. */
  cwd: string;
  env: Env;
  signal?: AbortSignal;
}

/** Starts or reaches one of rig.yaml's servers, and lists its tools. */
export async function connectServer(name: string, config: McpServerConfig, options: ConnectOptions) {
  const address = addressOf(name, config, options);
  const within = { timeout: START_TIMEOUT_MS, signal: options.signal };
  let stderrTail = "";

  async function connect(mode: "legacy" | "auto"): Promise<ConnectedServer> {
    const transport = serverTransport(address);
    // Kept from the terminal: once tools run, it may hold screened text.
    if ("stderr" in transport) {
      transport.stderr?.on("data", (chunk) => {
        stderrTail = (stderrTail + chunk).slice(-STDERR_TAIL_CHARS);
      });
    }
    const client = new Client({ name: manifest.name, version: manifest.version }, { versionNegotiation: { mode } });
    const close = () => endSession(transport).then(() => client.close());
    try {
      await client.connect(transport, within);
      const { tools } = client.getServerCapabilities()?.tools
        ? await client.listTools(undefined, within)
        : { tools: [] };
      return { name, trusted: config.trusted === true, client, tools, close };
    } catch (error) {
      await close();
      throw error;
    }
  }

  try {
    // The handshake goes first, because asking a server for its revisions means starting its process twice.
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

function addressOf(name: string, config: McpServerConfig, { cwd, env }: ConnectOptions): ServerAddress {
  const fill = (text: string) =>
    text.replace(/\$\{(\w+)\}/g, (_, variable: string) => {
      const value = env[variable];
      if (value !== undefined) return value;
      throw new ModelrigError("mcp/missing-variable", `Set ${variable}: mcp_servers.${name} in rig.yaml uses it.`);
    });
  const filled = (values: Record<string, string> = {}) =>
    Object.fromEntries(Object.entries(values).map(([key, value]) => [key, fill(value)]));

  const { command, args = [], url = "" } = config;
  if (command === undefined) return { url, headers: filled(config.headers) };
  return { command, args, env: filled(config.env), cwd, stderr: "pipe" };
}
