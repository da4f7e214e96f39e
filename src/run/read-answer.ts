import { type JsonSchema, leavesOf, mapStrings, parseExactJson } from "../base/json.js";
import { LIMITS } from "../base/limits.js";
import { stripTagCharacters } from "../base/text.js";
import type { ModelReply, ToolCall } from "../models/model.js";
import type { Route } from "../project/route.js";
import { ENVELOPE_TOOL } from "./build-request.js";

export interface Answer {
  /** `null` when the model answered with tool calls alone. */
  output: unknown;
  toolCalls: ToolCall[];
}

const FENCED = /^```(?:json)?\s(.*)```$/is;
const SHOWN_PROBLEMS = 3;

/** The reply as the caller may have it, or what is wrong with it, in words that quote none of it. */
export async function readAnswer(
  route: Route,
  reply: ModelReply,
  restore = (text: string) => text,
): Promise<Answer | { problem: string }> {
  const strips = route.screen.mode === "enforce" && route.screen.output.stripUnicodeTags;
  const strip = (text: string) => (strips ? stripTagCharacters(text) : text);
  const clean = <T>(value: T) =>
    strips || route.mask.restore ? (mapStrings(value, (text) => restore(strip(text))) as T) : value;
  // A part of an answer can mean the opposite of the whole, and a cut number or list of calls may still parse.
  if (reply.stop === "length") {
    const cap = route.policy.sampling.maxOutputTokens;
    return { problem: `was cut off at ${cap} tokens; raise \`policy.sampling.max_output_tokens\`` };
  }
  const calls = callsIn(reply);
  if (calls.some(({ args }) => isTooDeep(args))) return { problem: "nested a tool call's arguments too deeply" };
  const toolCalls = clean(calls);
  for (const call of toolCalls) {
    const problem = await problemWithCall(route, call);
    if (problem) return { problem };
  }

  const text = strip(reply.text);
  const read = route.schema ? await conforming(text, route.schema, clean) : freeText(restore(text));
  if ("output" in read) return { ...read, toolCalls };
  return toolCalls.length > 0 ? { output: null, toolCalls } : read;
}

/** The calls that are meant for the caller. */
export function callsIn({ toolCalls }: ModelReply): ToolCall[] {
  return toolCalls.filter(({ name }) => name !== ENVELOPE_TOOL.name);
}

async function problemWithCall({ tools }: Route, { name, args }: ToolCall): Promise<string | undefined> {
  const tool = tools.find((each) => each.name === name);
  // An undeclared name is the model's own text, so it is not quoted.
  if (!tool) return "called a tool that the route does not declare";
  const problems = await schemaProblems(tool.inputSchema, args);
  return problems && `called ${name} with arguments that fail its \`input_schema\` (${problems})`;
}

/** Empty when the value conforms. */
async function schemaProblems(schema: JsonSchema, value: unknown): Promise<string> {
  const { compileOutputSchema } = await import("../project/output-schema.js");
  return compileOutputSchema(schema)(value).slice(0, SHOWN_PROBLEMS).join("; ");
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
  const problems = await schemaProblems(schema, output);
  return problems ? { problem: `gave an answer that fails the schema (${problems})` } : { output };
}

function isTooDeep(value: unknown, room: number = LIMITS.nestingDepth): boolean {
  if (typeof value !== "object" || value === null) return false;
  return room === 0 || Object.values(value).some((child) => isTooDeep(child, room - 1));
}

export function stringsIn(value: unknown): string[] {
  return leavesOf(value).filter((leaf) => typeof leaf === "string");
}
