import { type JSONRPCRequest, type JSONRPCResponse, RELATED_TASK_META_KEY } from "@modelcontextprotocol/client";
import { fieldsOf } from "../base/json.js";
import { PLACEHOLDERS, REFUSALS, type Refusal } from "../session/placeholders.js";
import { failure, isHandshakeFree } from "./messages.js";

// What the client gets in place of the server's answer. None of it comes from the server.

const UNTIL_CLEARED =
  "Tools that aren't read-only are refused until a person runs `modelrig trips --clear` in a terminal. Tell the user.";

export const WITHHELD = `${PLACEHOLDERS.withheld} [${UNTIL_CLEARED}]`;
const RAN_BUT_WITHHELD = `${PLACEHOLDERS.ranButWithheld} [${UNTIL_CLEARED}]`;
export const REMOVED = "[Withheld: the server's text was flagged as a possible prompt injection.]";

const AFTER_TRIP = `[Not run: an earlier result was flagged as a possible prompt injection. ${UNTIL_CLEARED}]`;

export const PROXY_REFUSALS: Record<Refusal | "removed" | "unaskable", string> = {
  ...REFUSALS,
  tripped: AFTER_TRIP,
  blocked: AFTER_TRIP,
  unscreened: `[Not run: an earlier result could not be checked for prompt injection. ${UNTIL_CLEARED}]`,
  held: "[Not run: the user must confirm this call, and has not. Do not try it another way. Tell the user what you wanted to do.]",
  unaskable:
    "[Not run: the user must confirm this call, and this client cannot ask them. Do not try it another way. Tell the " +
    "user what you wanted to do, and that a rule under `actions` in modelrig's rig.yaml can allow it.]",
  removed: "[Not run: this tool's description was flagged as a possible prompt injection. Tell the user.]",
};

/** A valid answer to `request` that says only `text`. `mark` is added to a tool's result. */
export function standIn(request: JSONRPCRequest, text: string, mark: object = { isError: true }): JSONRPCResponse {
  const { id, method, params = {} } = request;
  const isCurrent = isHandshakeFree(request);
  const answer = (result: object): JSONRPCResponse => ({
    jsonrpc: "2.0",
    id,
    result: { ...(isCurrent && { resultType: "complete" }), ...result },
  });
  const toolResult = { content: [{ type: "text", text }], ...mark };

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

/** Keywords of an object's schema, and of a string's, that any text satisfies. */
const LENIENT_KEYWORDS = new Set([
  "$schema",
  "type",
  "title",
  "description",
  "properties",
  "required",
  "additionalProperties",
]);

/**
 * For a write that ran, and whose result is withheld. An error would invite the model to write again. But clients hold
 * any other result to the tool's `outputSchema`, so it stays an error where that needs more than text.
 */
export function standInForWrite(request: JSONRPCRequest, outputSchema: unknown): JSONRPCResponse {
  if (outputSchema === undefined) return standIn(request, RAN_BUT_WITHHELD, {});
  const isLenient = (schema: unknown, type: string) =>
    fieldsOf(schema).type === type && Object.keys(fieldsOf(schema)).every((keyword) => LENIENT_KEYWORDS.has(keyword));
  const { required = [], properties } = fieldsOf(outputSchema);
  const keys = [required].flat().map(String);
  const takesText =
    isLenient(outputSchema, "object") && keys.every((key) => isLenient(fieldsOf(properties)[key], "string"));
  const structuredContent = Object.fromEntries(keys.map((key) => [key, RAN_BUT_WITHHELD]));
  return standIn(request, RAN_BUT_WITHHELD, takesText ? { structuredContent } : undefined);
}
