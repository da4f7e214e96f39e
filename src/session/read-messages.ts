import { fieldsOf, fromPlainJson, isRecord, type JsonSchema } from "../base/json.js";
import { OUR_TEXTS } from "./placeholders.js";
import type { Provenance } from "./provenance.js";
import type { ToolTraits } from "./tool-traits.js";

/** One thing that happened in a conversation, whatever format recorded it. */
export type Happening =
  | { kind: "said"; from: "person" | "operator" | "agent"; text: string }
  | { kind: "call"; id: string; tool: string; args: unknown }
  /** `callId` is absent for text that no call fetched, such as an attached document. */
  | { kind: "result"; callId?: string; tool: string; args?: unknown; content: unknown };

export interface DeclaredTool extends ToolTraits {
  description?: string;
  inputSchema?: JsonSchema;
}

/** A conversation that cannot be read. The message quotes none of it. */
export class MessageError extends Error {}

export const SPEAKERS = {
  system: "operator",
  developer: "operator",
  user: "person",
  assistant: "agent",
} as const;

/**
 * Reads the messages of OpenAI's chat and Responses APIs, of Anthropic's API and of the Vercel AI SDK, and the entries
 * of our own conversations. What it doesn't know is an error, since skipping it could hide untrusted text.
 */
export function readMessages(messages: readonly unknown[], system?: unknown): Happening[] {
  const happenings = listParts(system).map(
    ({ text = "" }): Happening => ({ kind: "said", from: "operator", text: String(text) }),
  );
  const calls = new Map<unknown, { tool: string; args: unknown }>();

  for (const [index, given] of messages.entries()) {
    const fail = (problem: string) => new MessageError(`message ${index + 1} ${problem}`);
    const addCall = (id: unknown, tool: unknown, args: unknown) => {
      if (typeof tool !== "string" || tool === "") throw fail("has a tool call with no name");
      const call = { tool, args: args === "" ? {} : (fromPlainJson(args) ?? {}) };
      calls.set(id, call);
      happenings.push({ kind: "call", id: String(id ?? `message-${index + 1}`), ...call });
    };
    const addResult = (id: unknown, content: unknown, tool = "unknown tool") => {
      if (OUR_TEXTS.has(content)) return;
      happenings.push({
        kind: "result",
        callId: id === undefined ? undefined : String(id),
        tool,
        ...calls.get(id),
        content,
      });
    };

    if (!isRecord(given)) throw fail("is not an object");
    const { type, content = given.text ?? given.parts, name } = given;
    const role = String(given.role).toLowerCase();
    const callId = given.call_id ?? given.callId;
    if (type === "function_call") addCall(callId, name, given.arguments);
    else if (type === "function_call_output" || type === "function_call_result") addResult(callId, given.output);
    else if (type === "reasoning" || role === "blocked") continue;
    else if (role === "webhook") addResult(undefined, content, role);
    else if (role === "tool" && Array.isArray(given.results)) {
      for (const result of given.results.map(fieldsOf)) addResult(result.callId, result.content);
    } else if (
      (role === "tool" && given.tool_call_id !== undefined) ||
      (role === "function" && typeof name === "string")
    ) {
      addResult(given.tool_call_id ?? name, content);
    } else {
      const from = Object.hasOwn(SPEAKERS, role) ? SPEAKERS[role as keyof typeof SPEAKERS] : undefined;
      if (!from && role !== "tool") throw fail("needs a `role`: system, user, assistant or tool");
      for (const part of listParts(content)) {
        const kind = String(part.type);
        if (/^(?:input_|output_)?text$/.test(kind) && typeof part.text === "string") {
          if (from) happenings.push({ kind: "said", from, text: part.text });
          else addResult(undefined, part.text);
        } else if (kind.endsWith("tool_use")) addCall(part.id, part.name, part.input);
        else if (kind.endsWith("tool_result")) addResult(part.tool_use_id, part.content ?? "");
        else if (kind === "tool-call") addCall(part.toolCallId, part.toolName, part.input);
        else if (kind === "tool-result") addResult(part.toolCallId, fieldsOf(part.output).value ?? part.output);
        else if (part.toolCallId !== undefined && "state" in part) {
          // A UI message of the Vercel AI SDK holds a call and its result in one part.
          addCall(part.toolCallId, part.toolName ?? kind.replace(/^tool-/, ""), part.input);
          if (String(part.state).startsWith("output")) addResult(part.toolCallId, part.output ?? part.errorText ?? "");
        } else if (part.type === undefined) throw fail("has a part with no `type`");
        // An attachment is someone else's writing, though the person sent it.
        else if (from !== "agent" && !kind.startsWith("tool-approval")) addResult(undefined, part, "attachment");
      }
      const { name: legacyName, arguments: legacyArguments } = fieldsOf(given.function_call);
      if (legacyName !== undefined) addCall(legacyName, legacyName, legacyArguments);
      for (const call of [given.tool_calls ?? given.toolCalls ?? []].flat().map(fieldsOf)) {
        const called = fieldsOf(call.function ?? call);
        addCall(call.id, called.name, called.arguments ?? called.args);
      }
    }
  }
  return happenings;
}

/** Tools as MCP, OpenAI or Anthropic list them, by name. */
export function readTools(tools: unknown): Map<string, DeclaredTool> {
  const invalid = () =>
    new MessageError("`tools` must be a list of { name, annotations }, whose hints are true or false");
  if (!Array.isArray(tools)) throw invalid();
  return new Map(
    tools.map(fieldsOf).map((tool) => {
      const declared = fieldsOf(tool.function ?? tool);
      const { name, description, annotations = tool.annotations } = declared;
      const inputSchema = [declared.parameters, declared.input_schema, declared.inputSchema].find(isRecord);
      const hints = Object.entries(fieldsOf(annotations)).filter(([key]) => key.endsWith("Hint"));
      if (typeof name !== "string" || hints.some(([, value]) => typeof value !== "boolean")) throw invalid();
      return [
        name,
        {
          name,
          annotations: annotations ? Object.fromEntries(hints) : undefined,
          untrusted: tool.untrusted === true,
          description: typeof description === "string" ? description : undefined,
          inputSchema,
        },
      ];
    }),
  );
}

function listParts(content: unknown): Record<string, unknown>[] {
  if (content === null || content === undefined || content === "") return [];
  return [content].flat().map((part) => (isRecord(part) ? part : { type: "text", text: String(part) }));
}

/** Tells the action guard of a conversation's past. */
export function recall(
  provenance: Provenance,
  happenings: readonly Happening[],
  findTool: (name: string) => ToolTraits | undefined,
): void {
  for (const happening of happenings) {
    if (happening.kind === "said" && happening.from !== "agent")
      provenance.add({ from: happening.from, text: happening.text });
    if (happening.kind !== "result") continue;
    const { tool, args, content } = happening;
    provenance.addResult(findTool(tool) ?? { name: tool }, args, content);
  }
}
