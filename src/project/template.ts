import { ModelrigError, type Problem } from "../base/errors.js";
import { isRecord, stringifyJson } from "../base/json.js";
import { didYouMean, suggest } from "../base/suggest.js";

/** What `{{#if capability.X}}` may ask about the candidate that serves the call. */
const CAPABILITIES = [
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

export const VARIABLE_NAME = "[\\p{L}_][\\p{L}\\p{M}\\p{N}_.-]*";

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
export function listVariables(template: Template): string[] {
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

export interface TemplateProblem {
  problem: Problem;
  start: number;
  end: number;
}

const MAX_REPORTED = 50;

// No part of a tag can hold `{`, so a failed match ends before the next one starts.
const TAG = new RegExp(`\\{\\{[ \\t]*(?:(${VARIABLE_NAME})[ \\t]*|([#/^>!][^{}\\n]*))\\}\\}`, "gu");
const OPENING = /^#(if|unless)[ \t]+capability\.(\S+)$/;

/** Braces that form no tag, such as those of a JSON example, stay as they are. */
export function parseTemplate(
  text: string,
  declared: ReadonlySet<string>,
): { template: Template; problems: TemplateProblem[] } {
  const parts: TemplatePart[] = [];
  const problems: TemplateProblem[] = [];
  const open: { keyword: string; tag: RegExpExecArray; parts: InlinePart[] }[] = [];
  let position = 0;

  const add = (part: InlinePart) => (open.at(-1)?.parts ?? parts).push(part);
  const addTextUpTo = (end: number) => end > position && add({ kind: "literal", text: text.slice(position, end) });
  const report = (tag: RegExpExecArray, code: string, message: string, why: string, fix: string) => {
    const problem: Problem = { severity: "error", code: `prompt/${code}`, message, why, fix };
    problems.push({ problem, start: tag.index, end: tag.index + tag[0].length });
  };
  const reportBlock = (tag: RegExpExecArray, message: string) => {
    const fix = "use `{{#if capability.X}}…{{/if}}` or `{{#unless capability.X}}…{{/unless}}`, one at a time";
    report(tag, "bad-block", message, "the tag would reach the model as text.", fix);
  };

  for (const tag of text.matchAll(TAG)) {
    if (problems.length >= MAX_REPORTED) break;
    addTextUpTo(tag.index);
    position = tag.index + tag[0].length;
    const [, name, directive = ""] = tag;

    if (name === "else" && !declared.has(name)) {
      reportBlock(tag, "templates have no `{{else}}`");
    } else if (name !== undefined) {
      add({ kind: "variable", name });
      if (declared.has(name)) continue;
      const likely = suggest(name, [...declared]);
      const fix = likely ? `did you mean \`${likely}\`?` : `add \`${name}\` to \`prompt.variables\``;
      report(tag, "undeclared-variable", `\`${name}\` is not declared`, "only a declared variable has a tier.", fix);
    } else if (directive.startsWith("/")) {
      if (open.pop()?.keyword !== directive.slice(1).trim()) reportBlock(tag, "this tag closes no matching block");
    } else if (!directive.startsWith("#")) {
      reportBlock(tag, "templates have no comments, partials or sections");
    } else {
      const [, keyword, capability] = OPENING.exec(directive.trimEnd()) ?? [];
      const block = { keyword: keyword ?? directive.slice(1).split(/\s/, 1).join(""), tag, parts: [] };
      if (capability === undefined) reportBlock(tag, "a block can only test a capability");
      else if (open.length > 0) reportBlock(tag, "blocks cannot be nested");
      else if (isCapability(capability)) {
        parts.push({ kind: "conditional", capability, when: keyword === "if", parts: block.parts });
      } else {
        const why = "the block's condition would never be true.";
        report(
          tag,
          "unknown-capability",
          `unknown capability \`${capability}\``,
          why,
          didYouMean(capability, CAPABILITIES),
        );
      }
      open.push(block);
    }
  }
  addTextUpTo(text.length);
  if (open[0] && problems.length < MAX_REPORTED) reportBlock(open[0].tag, "this block is never closed");
  return { template: { text, parts }, problems };
}

function isCapability(name: string): name is Capability {
  return (CAPABILITIES as readonly string[]).includes(name);
}
