import { ProtocolError, SdkError, SdkErrorCode, SdkHttpError } from "@modelcontextprotocol/client";
import { HttpError } from "../base/http.js";
import { isTooLarge, TOO_LARGE } from "./server-transport.js";

const HTTP_HINTS: Record<number, string> = {
  401: ": check the credentials in its headers",
  403: ": check the credentials in its headers",
  404: ": check the URL, or restart if the session has expired",
  405: ": check that the URL speaks Streamable HTTP",
};

/** What a server did, to follow its name in a sentence. The SDK's own messages quote the server, so none is used. */
export function describeFailure(error: unknown): string {
  if (isTooLarge(error)) return `sent ${TOO_LARGE}`;
  if (error instanceof SdkHttpError) return `answered HTTP ${error.status}${HTTP_HINTS[error.status] ?? ""}`;
  if (error instanceof ProtocolError) return `answered with the JSON-RPC error ${error.code}`;
  if (error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout) return "did not answer in time";
  if (error instanceof SdkError && [SdkErrorCode.ConnectionClosed, SdkErrorCode.NotConnected].includes(error.code)) {
    return "closed the connection";
  }
  const { syscall, code } = Object(error) as NodeJS.ErrnoException;
  if (syscall?.startsWith("spawn")) return `cannot be started (${code}): check the command and PATH`;
  if (error instanceof HttpError) return `cannot be reached (${error.message})`;
  return "gave an answer that is not MCP";
}
