import {
  Client,
  type ClientOptions,
  isSpecType,
  ProtocolError,
  type Request,
  type RequestOptions,
  type Result,
  SdkHttpError,
  type SpecTypes,
  type StandardSchemaV1,
  type Tool,
} from "@modelcontextprotocol/client";
import manifest from "../../package.json" with { type: "json" };
import { ModelrigError } from "../base/errors.js";
import { withRoundedIntegers } from "../base/json.js";
import type { Env, McpServerConfig } from "../base/rig-config.js";
import { parameterHeaders } from "./http-transport.js";
import { configuredAddress, describeFailure, serverTransport } from "./server-transport.js";

export const IDENTITY = { name: manifest.name, version: manifest.version };
/** The caller's signal holds the real deadline. Without this, the SDK would end a call after a minute. */
export const NO_TIMEOUT_MS = 2 ** 31 - 1;
const START_TIMEOUT_MS = 60_000;
const STDERR_TAIL_CHARS = 600;
const MAX_PAGES = 64;

/** Each listing: the capability that offers it, the key that holds its entries, and their type in the specification. */
export const LISTINGS = {
  "tools/list": { capability: "tools", key: "tools", type: "Tool" },
  "prompts/list": { capability: "prompts", key: "prompts", type: "Prompt" },
  "resources/list": { capability: "resources", key: "resources", type: "Resource" },
  "resources/templates/list": { capability: "resources", key: "resourceTemplates", type: "ResourceTemplate" },
} as const;
export type Listing = keyof typeof LISTINGS;
export const isListMethod = (method: string): method is Listing => Object.hasOwn(LISTINGS, method);
export type ListingEntry<Method extends Listing> = SpecTypes[(typeof LISTINGS)[Method]["type"]];

/** A result schema that takes anything. The SDK's own schemas reject a large integer in some places. */
export const ANY_RESULT: StandardSchemaV1<Result> = {
  "~standard": { version: 1, vendor: manifest.name, validate: (value) => ({ value: value as Result }) },
};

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
  /** For a client that does more than call tools. */
  createClient?(options: ClientOptions): Client;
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
    const settings = { versionNegotiation: { mode } };
    const client = options.createClient?.(settings) ?? new Client(IDENTITY, settings);
    try {
      await client.connect(transport, within);
      const tools = await listAll(client, "tools/list", within);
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

/** Every page of a listing, or nothing if the server doesn't offer it. */
export async function listAll<Method extends Listing>(client: Client, method: Method, options: RequestOptions) {
  const { capability, key, type } = LISTINGS[method];
  let entries: ListingEntry<Method>[] = [];
  if (!client.getServerCapabilities()?.[capability]) return entries;
  for (let pages = 0, cursor: unknown; pages < MAX_PAGES; pages++) {
    const { [key]: page, nextCursor } = await client.request({ method, params: { cursor } }, ANY_RESULT, options);
    if (!Array.isArray(page) || !page.every((entry) => isSpecType[type](withRoundedIntegers(entry)))) break;
    // Some servers ignore the cursor, and send the same page again.
    if (typeof cursor === "string" && nextCursor === cursor) return entries;
    entries = entries.concat(page);
    if (typeof nextCursor !== "string") return entries;
    cursor = nextCursor;
  }
  throw new TypeError("The listing is malformed, or has no end.");
}

/** Unlike the SDK's `callTool`, it doesn't check the output schema, which would reject a large integer after the tool has run. */
export function sendRequest({ client, tools }: ConnectedServer, request: Request, options: RequestOptions) {
  const { name, arguments: args } = request.params ?? {};
  const needsHeaders = request.method === "tools/call" && client.getProtocolEra() === "modern";
  const headers = needsHeaders ? parameterHeaders(tools.find((tool) => tool.name === name)?.inputSchema, args) : {};
  return client.request(request, ANY_RESULT, { timeout: NO_TIMEOUT_MS, headers, ...options });
}
