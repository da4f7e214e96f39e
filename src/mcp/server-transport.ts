import { ProtocolError, SdkError, SdkErrorCode, SdkHttpError } from "@modelcontextprotocol/client";
import { ModelrigError } from "../base/errors.js";
import { HttpError } from "../base/http.js";
import { type Env, fillVariables, type McpServerConfig } from "../base/rig-config.js";
import { HttpTransport, type ServerUrl } from "./http-transport.js";
import { TOO_LARGE } from "./messages.js";
import { ProcessTransport, type ServerCommand } from "./pipe-transport.js";

export type ServerAddress = ServerCommand | ServerUrl;

const HTTP_HINTS: Record<number, string> = {
  401: ": check the credentials in its headers",
  403: ": check the credentials in its headers",
  404: ": check the URL",
  405: ": check that the URL speaks Streamable HTTP",
};

/** The way to one MCP server, not yet started. */
export function serverTransport(address: ServerAddress): ProcessTransport | HttpTransport {
  return "command" in address ? new ProcessTransport(address) : new HttpTransport(address);
}

/** An entry of `mcp_servers`, with its `${NAME}` filled in from `env`. */
export function configuredAddress(config: McpServerConfig, cwd: string, env: Env): ServerAddress {
  const missing = (variable: string) =>
    new ModelrigError("mcp/missing-variable", `Set ${variable}, which this entry of rig.yaml uses.`);
  const filled = (values: Record<string, string> = {}) =>
    Object.fromEntries(Object.entries(values).map(([key, value]) => [key, fillVariables(value, env, missing)]));

  const { command, args = [], url = "" } = config;
  if (command === undefined) return { url, headers: filled(config.headers) };
  return { command, args, env: filled(config.env), cwd };
}

/** A server as the proxy's command line names it. `headerEnv` holds `HEADER=VARIABLE` pairs. */
export function typedAddress([command = "", ...args]: string[], headerEnv: string[], env: Env): ServerAddress {
  if (/^https?:\/\//i.test(command)) {
    if (args.length > 0) throw new ModelrigError("proxy/usage", "A URL takes no arguments. Put options before it.");
    return { url: command, headers: Object.fromEntries(headerEnv.map((pair) => readHeader(pair, env))) };
  }
  if (headerEnv.length > 0) throw new ModelrigError("proxy/usage", "--header-env needs a URL, not a command.");
  const variables = Object.entries(env).flatMap(([name, value]) => (value === undefined ? [] : [[name, value]]));
  return { command, args, env: Object.fromEntries(variables) };
}

function readHeader(pair: string, env: Env): [string, string] {
  const [, header, variable] = /^([\w-]+)=(\w+)$/.exec(pair) ?? [];
  const value = variable && env[variable];
  if (header && value) return [header, value];
  // The pair may hold the secret itself, so it isn't quoted.
  throw new ModelrigError(
    "proxy/bad-header",
    "Give --header-env a header and the name of a variable that is set, such as Authorization=MCP_AUTH.",
  );
}

/** What a server did, to follow its name in a sentence. The SDK's own messages quote the server, so none is used. */
export function describeFailure(error: unknown): string {
  if (error instanceof HttpError) {
    return error.reason === "too-large" ? `sent ${TOO_LARGE}` : `did not answer (${error.message})`;
  }
  if (error instanceof SdkHttpError) return `answered HTTP ${error.status}${HTTP_HINTS[error.status] ?? ""}`;
  if (error instanceof ProtocolError) return `answered with the JSON-RPC error ${error.code}`;
  if (error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout) return "did not answer in time";
  if (error instanceof SdkError && [SdkErrorCode.ConnectionClosed, SdkErrorCode.NotConnected].includes(error.code)) {
    return "closed the connection";
  }
  const { syscall, code } = Object(error) as NodeJS.ErrnoException;
  if (syscall?.startsWith("spawn")) return `cannot be started (${code}): check the command and PATH`;
  return "gave an answer that is not MCP";
}
