import { isRecord, type JsonSchema, leavesOf, parseExactJson } from "../base/json.js";
import { LIMITS } from "../base/limits.js";
import { stripTagCharacters } from "../base/text.js";
import type { ModelReply, ToolCall } from "../models/model.js";
import type { Route } from "../project/route.js";
import { ENVELOPE_TOOL } from "./build-request.js";

export interface Answer {
  /** `null` when the model answered with tool calls alone. */
  output: unknown;
  toolCalls: ToolCall[];
  truncated: boolean;
}

const FENCED = /^```(?:json)?\s(.*)```$/is;
const SHOWN_PROBLEMS = 3;

/** The reply as the caller may have it, or what is wrong with it, in words that quote none of it. */
export async function readAnswer(route: Route, reply: ModelReply): Promise<Answer | { problem: string }> {
  const strips = route.screen.mode === "enforce" && route.screen.output.stripUnicodeTags;
  const clean = <T>(value: T) => (strips ? (mapStrings(value, stripTagCharacters) as T) : value);
  const calls = reply.toolCalls.filter(({ name }) => name !== ENVELOPE_TOOL.name);
  if (calls.some(({ args }) => isTooDeep(args))) return { problem: "nested a tool call's arguments too deeply" };

  const toolCalls = clean(calls);
  const truncated = reply.stop === "length";
  const text = clean(reply.text);
  const read = route.schema ? await conforming(text, route.schema, clean) : freeText(text);
  if ("output" in read) return { ...read, toolCalls, truncated };
  if (toolCalls.length > 0) return { output: null, toolCalls, truncated };
  const cap = route.policy.sampling.maxOutputTokens;
  return truncated ? { problem: `was cut off at ${cap} tokens; raise \`policy.sampling.max_output_tokens\`` } : read;
}

type Reading = { output: unknown } | { problem: string };

function freeText(text: string): Reading {
  return text.trim() === "" ? { problem: "gave an empty answer" } : { output: text };
}

async function conforming(text: string, schema: JsonSchema, clean: (value: unknown) => unknown): Promise<Reading> {
  const trimmed = text.trim();
  const parsed = parseExactJson(FENCED.exec(trimmed)?.[1] ?? trimmed);
  if (parsed === undefined) return { problem: "gave an answer that isn't JSON" };
  if (isTooDeep(parsed)) return { problem: "nested its answer too deeply" };
  // Cleaned again, because parsing turns escapes into characters.
  const output = clean(parsed);
  const problems = (await import("../project/output-schema.js")).compileOutputSchema(schema)(output);
  if (problems.length === 0) return { output };
  return { problem: `gave an answer that fails the schema (${problems.slice(0, SHOWN_PROBLEMS).join("; ")})` };
}

function isTooDeep(value: unknown, room: number = LIMITS.nestingDepth): boolean {
  if (typeof value !== "object" || value === null) return false;
  return room === 0 || Object.values(value).some((child) => isTooDeep(child, room - 1));
}

export function mapStrings(value: unknown, change: (text: string) => string): unknown {
  if (typeof value === "string") return change(value);
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change));
  if (!isRecord(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [change(key), mapStrings(item, change)]));
}

export function stringsIn(value: unknown): string[] {
  return leavesOf(value).filter((leaf) => typeof leaf === "string");
}
