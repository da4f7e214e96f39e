import { ModelrigError } from "../base/errors.js";
import { isRecord, stringifyJson } from "../base/json.js";

/** What `{{#if capability.X}}` may ask about the candidate that serves the call. */
export const CAPABILITIES = [
  "structured_native",
  "json_mode",
  "grounded_native",
  "context_cache_explicit",
  "prompt_cache_key",
  "prefix_cache_implicit",
  "tier_flex",
  "trace_visible",
  "zero_retention",
] as const;
export type Capability = (typeof CAPABILITIES)[number];

export type InlinePart = { kind: "literal"; text: string } | { kind: "variable"; name: string };

/** `when` is true for `#if` and false for `#unless`. */
export type TemplatePart =
  InlinePart | { kind: "conditional"; capability: Capability; when: boolean; parts: InlinePart[] };

export interface Template {
  text: string;
  parts: TemplatePart[];
}

/** The template's literals and variables, in order, for a candidate with these capabilities. */
export function activeParts(template: Template, capabilities: readonly Capability[] = []): InlinePart[] {
  return template.parts.flatMap((part) => {
    if (part.kind !== "conditional") return [part];
    return capabilities.includes(part.capability) === part.when ? part.parts : [];
  });
}

/** Every variable that the template may read, whatever the candidate. */
export function variablesOf(template: Template): string[] {
  const parts = template.parts.flatMap((part) => (part.kind === "conditional" ? part.parts : [part]));
  return [...new Set(parts.flatMap((part) => (part.kind === "variable" ? [part.name] : [])))];
}

/** A string as it is, and any other value as JSON. */
export function variableText(input: Readonly<Record<string, unknown>>, name: string): string {
  const value = Object.hasOwn(input, name) ? input[name] : undefined;
  if (value === undefined) {
    throw new ModelrigError("route/missing-variable", `The input has no \`${name}\`, which the route needs.`);
  }
  if (typeof value === "string") return value;
  let fault = "must be text or a JSON value";
  function refuseLossy(this: Record<string, unknown>, key: string, item: unknown): unknown {
    // Parsing has already rounded such a number, so the model would get another id than the caller sent.
    if (Number.isInteger(item) && !Number.isSafeInteger(item)) {
      fault = "holds a number too long to keep its digits: pass it as a bigint or as text";
    } else if (!ArrayBuffer.isView(this[key]) && !isOpaque(item)) return item;
    throw new TypeError(fault);
  }
  try {
    const json: string | undefined = stringifyJson(value, refuseLossy);
    if (json !== undefined) return json;
  } catch {
    // The serialiser's own message names the value's keys, which may be private.
  }
  throw new ModelrigError("route/invalid-variable", `The input's \`${name}\` ${fault}.`);
}

/** A stream, promise, map or error would serialise as `{}` or as its innards, and the run would go on without it. */
function isOpaque(value: unknown): boolean {
  return isRecord(value) && (Symbol.asyncIterator in value || Symbol.toStringTag in value || value instanceof Error);
}
