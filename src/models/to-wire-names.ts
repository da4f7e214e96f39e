import { digest } from "../base/digest.js";
import { fromPlainJson } from "../base/json.js";
import type { Message, ModelRequest } from "./model.js";

const VALID_NAME = /^[\w-]{1,64}$/;
const VALID_ID = /^[\w-]{1,40}$/;

/**
 * Respells the tool names and call ids that providers reject, such as MCP's `files.read`.
 * `realNames` leads back from each respelled name.
 */
export function toWireNames(request: ModelRequest): { request: ModelRequest; realNames?: Map<string, string> } {
  if (!request.tools && request.messages.every(({ role }) => role === "user")) return { request };

  const offered = request.tools?.map(({ name }) => name) ?? [];
  const taken = new Set(offered.filter((name) => VALID_NAME.test(name)));
  const wireNames = new Map<string, string>();
  const wireName = (name: string): string => {
    if (VALID_NAME.test(name)) return name;
    const known = wireNames.get(name);
    if (known) return known;
    const plain = name.replace(/[^\w-]/g, "_");
    const isFree = VALID_NAME.test(plain) && !taken.has(plain);
    const chosen = isFree ? plain : `${plain.slice(0, 47)}_${digest(name).slice(0, 16)}`;
    taken.add(chosen);
    wireNames.set(name, chosen);
    return chosen;
  };
  const tools = request.tools?.map((tool) => ({ ...tool, name: wireName(tool.name) }));

  // A native turn is replayed untouched, so the results that follow it keep its ids.
  let keepsIds = false;
  const wireId = (id: string) => (keepsIds || VALID_ID.test(id) ? id : `call_${digest(id)}`);
  const messages = request.messages.map((message): Message => {
    if (message.role === "user") return message;
    if (message.role === "tool") {
      return { ...message, results: message.results.map((result) => ({ ...result, callId: wireId(result.callId) })) };
    }
    keepsIds = message.native !== undefined;
    const toolCalls = message.toolCalls.map(({ id, name, args }) => ({
      id: wireId(id),
      name: wireName(name),
      args: fromPlainJson(args),
    }));
    return { ...message, toolCalls };
  });
  const realNames = new Map([...wireNames].map(([real, wire]) => [wire, real]));
  return { request: { ...request, tools, messages }, realNames };
}
