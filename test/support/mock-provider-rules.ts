import type { Wire } from "./mock-provider.js";

/** The first reason whose condition holds. */
export function firstProblem(checks: [unknown, string][]) {
  return checks.find(([isBroken]) => isBroken)?.[1];
}

/** The text of a content field, which may be a string or a list of blocks. */
export function textOf(content: Wire): string {
  if (!Array.isArray(content)) return content ?? "";
  return content.flatMap((block) => block.text ?? (block.content ? textOf(block.content) : [])).join("\n");
}

export function hasLoneSurrogate(value: Wire): boolean {
  if (typeof value === "string") return /\p{Cs}/u.test(value);
  return typeof value === "object" && value !== null && Object.values(value).some(hasLoneSurrogate);
}

/** A schema and every schema inside it. */
export function schemaNodes(schema: Wire): Wire[] {
  if (!schema) return [];
  const named = Object.values({ ...schema.properties, ...schema.$defs });
  return [schema, ...[...named, schema.items, ...(schema.anyOf ?? []), ...(schema.allOf ?? [])].flatMap(schemaNodes)];
}

export const isOpenObject = (node: Wire) => node.type === "object" && node.additionalProperties !== false;

/** OpenAI takes none of these at the root of a tool's schema, and Anthropic none of the first three. */
export const ROOT_KEYWORDS = ["anyOf", "oneOf", "allOf", "enum", "not"];
