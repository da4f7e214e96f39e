import { type JSONRPCRequest, type JSONRPCResponse, RELATED_TASK_META_KEY } from "@modelcontextprotocol/client";
import { PLACEHOLDERS, REFUSALS, type Refusal } from "../session/placeholders.js";
import { failure, isHandshakeFree } from "./messages.js";

// What the client gets in place of the server's answer. None of it comes from the server.

const UNTIL_CLEARED =
  "Tools that aren't read-only are refused until a person runs `modelrig trips --clear` in a terminal. Tell the user.";

export const WITHHELD = `${PLACEHOLDERS.withheld} [${UNTIL_CLEARED}]`;
export const REMOVED = "[Withheld: the server's text was flagged as a possible prompt injection.]";

const AFTER_TRIP = `[Not run: an earlier result was flagged as a possible prompt injection. ${UNTIL_CLEARED}]`;

export const PROXY_REFUSALS: Record<Refusal | "removed", string> = {
  ...REFUSALS,
  tripped: AFTER_TRIP,
  blocked: AFTER_TRIP,
  unscreened: `[Not run: an earlier result could not be checked for prompt injection. ${UNTIL_CLEARED}]`,
  removed: "[Not run: this tool's description was flagged as a possible prompt injection. Tell the user.]",
};

/** A valid answer to `request` that says only `text`. */
export function standIn(request: JSONRPCRequest, text: string): JSONRPCResponse {
  const { id, method, params = {} } = request;
  const isCurrent = isHandshakeFree(request);
  const answer = (result: object): JSONRPCResponse => ({
    jsonrpc: "2.0",
    id,
    result: { ...(isCurrent && { resultType: "complete" }), ...result },
  });
  // Clients hold a result to the tool's `outputSchema` unless it is an error.
  const toolResult = { content: [{ type: "text", text }], isError: true };

  // A client that asked for a task takes nothing else as a result.
  if (method === "tools/call" && params.task === undefined) return answer(toolResult);
  if (method === "tasks/result") {
    return answer({ ...toolResult, _meta: { [RELATED_TASK_META_KEY]: { taskId: params.taskId } } });
  }
  if (method === "resources/read") {
    const contents = [{ uri: params.uri, mimeType: "text/plain", text }];
    return answer({ contents, ...(isCurrent && { ttlMs: 0, cacheScope: "private" }) });
  }
  return failure(id, text);
}
