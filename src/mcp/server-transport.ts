import { type FetchLike, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { ModelrigError } from "../base/errors.js";
import { HttpError, httpFetch } from "../base/http.js";

export const MAX_MESSAGE_BYTES = 32 * 1024 * 1024;
export const TOO_LARGE = `a message over the limit of ${MAX_MESSAGE_BYTES / 1024 / 1024} MiB`;

export type ServerAddress =
  | { command: string; args: string[]; env: Record<string, string>; cwd?: string; stderr: "inherit" | "pipe" }
  | { url: string; headers: Record<string, string> };

export type ServerTransport = StdioClientTransport | StreamableHTTPClientTransport;

/** The way to one MCP server, not yet started. */
export function serverTransport(address: ServerAddress): ServerTransport {
  if ("command" in address) return new StdioClientTransport({ ...address, maxBufferSize: MAX_MESSAGE_BYTES });
  // A URL or a header may hold a secret, so neither is quoted.
  const url = URL.parse(address.url);
  if (!url || url.username || url.password) {
    throw new ModelrigError(
      "mcp/bad-url",
      "Give the server's URL with no user name or password. Send those as a header.",
    );
  }
  const headers = new Headers();
  for (const [name, value] of Object.entries(address.headers)) {
    try {
      headers.set(name, value);
    } catch {
      throw new ModelrigError("mcp/bad-header", "A header's name or value holds a character that HTTP does not allow.");
    }
  }
  return new StreamableHTTPClientTransport(url, { requestInit: { headers }, fetch: fetchWithinLimit });
}

export function isTooLarge(error: unknown): boolean {
  if (error instanceof HttpError) return error.reason === "too-large";
  // The SDK gives its own error, for a pipe, no class or code.
  return error instanceof Error && /exceeded maximum size/.test(error.message);
}

/** Tells an HTTP server that the session is over, so that it can free it. A silent one isn't waited for. */
export async function endSession(transport: object): Promise<void> {
  if (!(transport instanceof StreamableHTTPClientTransport)) return;
  const giveUp = setTimeout(() => transport.close(), 2_000);
  await transport.terminateSession().catch(() => {});
  clearTimeout(giveUp);
}

/** The SDK limits what it reads from a pipe, but not from HTTP. */
const fetchWithinLimit: FetchLike = (url, init = {}) =>
  httpFetch(url, init, { maxBytes: MAX_MESSAGE_BYTES, sendOnce: true });
