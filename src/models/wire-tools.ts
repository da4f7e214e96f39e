// Tools as providers take them: names, call ids and schemas.
import { cached, groupBy } from "../base/collections.js";
import { digest } from "../base/digest.js";
import { canonicalJson, fieldsOf, fromPlainJson, isRecord, type JsonSchema, stringifyJson } from "../base/json.js";
import { printable } from "../base/text.js";
import type { Message, ModelRequest, ToolSpec } from "./model.js";
import { ModelError } from "./model-error.js";
import { findReferenced } from "./reduce-schema.js";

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
  const tools = request.tools?.map((tool) => ({ ...tool, name: wireName(tool.name), inputSchema: toWireSchema(tool) }));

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

const COMBINERS = ["anyOf", "oneOf", "allOf"] as const;
const MAX_ROOT_DEPTH = 4;
const wireSchemas = new WeakMap<JsonSchema, JsonSchema>();

/**
 * Providers want a plain object at the root, and `items` on every array. The result may accept more than the tool
 * does: its arguments are checked against the original.
 */
function toWireSchema({ name, inputSchema }: ToolSpec): JsonSchema {
  return cached(wireSchemas, inputSchema, () => {
    const root = asOneObject(inputSchema, inputSchema, 0);
    if (!root) {
      const remedy = "Give it `type: object`, with each argument under `properties`.";
      throw new ModelError("bad-request", `No provider takes the schema of the tool \`${printable(name)}\`. ${remedy}`);
    }
    return withItems(root) as JsonSchema;
  });
}

/** Merges the alternatives of a schema into one object. `undefined` when none of them is an object. */
function asOneObject(root: JsonSchema, node: unknown, depth: number): JsonSchema | undefined {
  if (!isRecord(node) || depth > MAX_ROOT_DEPTH || ![node.type ?? "object"].flat().includes("object")) return undefined;
  const { $ref, anyOf, oneOf, allOf, not: _not, enum: _enum, const: _const, ...own }: JsonSchema = node;
  const partsOf = (listed: unknown[]) =>
    listed.map((part) => asOneObject(root, part, depth + 1)).filter((part) => part !== undefined);
  const listOf = (value: unknown) => (Array.isArray(value) ? value : []);
  if ($ref === undefined && !COMBINERS.some((keyword) => keyword in node)) return { ...own, type: "object" };

  const alternatives = partsOf([...listOf(anyOf), ...listOf(oneOf)]);
  const always = partsOf([...listOf(allOf), ...($ref === undefined ? [] : [findReferenced(root, $ref)])]);
  if (alternatives.length + always.length === 0) return undefined;
  const choices = groupBy(
    [own, ...always, ...alternatives].flatMap((part) => Object.entries(fieldsOf(part.properties))),
    ([name]) => name,
  );
  const properties = [...choices].map(([name, entries]) => {
    const distinct = [...new Map(entries.map(([, schema]) => [canonicalJson(schema), schema])).values()];
    return [name, distinct.length === 1 ? distinct[0] : { anyOf: distinct }];
  });
  const needs = alternatives.map((part) => listOf(part.required));
  const neededByAll = needs.flat().filter((name) => needs.every((names) => names.includes(name)));
  const required = [...new Set([...[own, ...always].flatMap((part) => listOf(part.required)), ...neededByAll])];
  const sets = needs.length > 1 && `Give one of these sets of arguments: ${stringifyJson(needs)}.`;
  const description = [own.description, sets].filter(Boolean).join(" ") || undefined;
  return { ...own, type: "object", description, properties: Object.fromEntries(properties), required };
}

/** These hold values, which may look like schemas. */
const VALUE_KEYWORDS = ["default", "const", "enum", "examples"];
const SCHEMA_MAPS = ["properties", "patternProperties", "$defs", "definitions"];

function withItems(node: unknown): unknown {
  if (Array.isArray(node)) return node.map(withItems);
  if (!isRecord(node)) return node;
  const copy = mapValues(node, (value, keyword) => {
    if (VALUE_KEYWORDS.includes(keyword)) return value;
    return SCHEMA_MAPS.includes(keyword) ? mapValues(fieldsOf(value), withItems) : withItems(value);
  });
  if (![node.type].flat().includes("array") || isRecord(copy.items)) return copy;
  // Older drafts write a tuple as a list of schemas, which providers reject too.
  return { ...copy, items: Array.isArray(copy.items) && copy.items.length > 0 ? { anyOf: copy.items } : {} };
}

function mapValues(record: JsonSchema, change: (value: unknown, key: string) => unknown): JsonSchema {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value, key)]));
}
