import {
  Composer,
  type CST,
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  Lexer,
  type Pair,
  Parser,
  visit,
  type YAMLMap,
} from "yaml";
import { cached } from "../base/collections.js";
import type { Diagnostic, Problem } from "../base/errors.js";
import { InputError } from "../base/errors.js";
import { isRecord, SIXTEEN_DIGITS, valueAt } from "../base/json.js";
import { LIMITS } from "../base/limits.js";
import type { Path, Placer } from "./positions.js";

export interface ParsedYaml {
  value: unknown;
  valueAsTyped(): unknown;
  exactValue(): unknown;
  /** Where a value or its key stands in the text. A path that isn't there ends at its nearest parent. */
  findRange(path: Path, part: "key" | "value"): SourceRange;
}

type SourceRange = [start?: number, end?: number];

const MAX_REPORTED = 10;

/** How many values aliases may add to those that the text spells out. */
const MAX_ALIASED_VALUES = 1_000_000;

// The library's own check for repeated keys takes quadratic time, so `checkNodes` does it.
const OPTIONS = { merge: true, schema: "core", uniqueKeys: false, logLevel: "error" } as const;

/** A ZIP code, record number or phone number. As a number, `02134` or `+13128674120` would lose what it starts with. */
const DIGITS_AS_TEXT = /^(?:0\d{3,}|\+\d{7,})$/;

const TOO_DEEP: Problem = {
  severity: "error",
  code: "file/too-deep",
  message: `values are nested more than ${LIMITS.nestingDepth} levels deep`,
  why: "deeper nesting could exhaust the stack.",
  fix: "flatten the structure",
};

const aliasProblem = (message: string): Problem => ({
  severity: "error",
  code: "file/aliases",
  message,
  why: "aliases can make a small file expand without end.",
  fix: `define each anchor before and outside its aliases, and keep them under ${LIMITS.yamlAliases} expansions`,
});

const GENERAL_FIX = "correct the syntax here; indent with spaces, and quote values that hold `: `, `#` or `{`";

const syntaxProblem = (message: string, fix: string): Problem => ({
  severity: "error",
  code: "file/syntax",
  message,
  why: "the rest of the file cannot be checked until it parses.",
  fix,
});

/** The one YAML document in `text`, within the limits on nesting and aliases. */
export function parseYaml(text: string, place: Placer): ParsedYaml {
  // YAML counts a lone carriage return as a line break, but the library does not.
  const document = compose(text.replace(/\r(?!\n)/g, "\n"), place);
  let value: unknown;
  try {
    value = document.toJS({ maxAliasCount: LIMITS.yamlAliases });
  } catch (error) {
    throw new InputError([place(aliasProblem((error as Error).message))]);
  }
  const excess = findExcess(value, text.length + MAX_ALIASED_VALUES);
  if (excess) throw new InputError([place(excess)]);
  const valueAsTyped = () => keepSpellings(document).toJS({ maxAliasCount: LIMITS.yamlAliases });
  return {
    value,
    valueAsTyped,
    exactValue: () => (SIXTEEN_DIGITS.test(text) ? withDigits(value, valueAsTyped()) : value),
    findRange: (path, part) => findRange(document.contents, path, part),
  };
}

export function findExcess(root: unknown, maxValues: number): Problem | undefined {
  let values = 0;
  const walk = (value: unknown, depth: number): Problem | undefined => {
    if (++values > maxValues) return aliasProblem("the file's aliases expand too far");
    if (typeof value !== "object" || value === null) return undefined;
    if (depth > LIMITS.nestingDepth) return TOO_DEEP;
    for (const child of Object.values(value)) {
      const excess = walk(child, depth + 1);
      if (excess) return excess;
    }
    return undefined;
  };
  return walk(root, 1);
}

function compose(text: string, place: Placer): Document.Parsed {
  const documents = [...new Composer(OPTIONS).compose(tokenise(text, place), true, text.length)];
  // A closing `---` starts a second, empty document, which holds nothing to lose.
  const filled = documents.filter(({ contents }) => contents && !(isScalar(contents) && contents.source === ""));
  const [document = documents[0] as Document.Parsed, second] = filled;

  // Only the first fault is reported, since the later ones are mostly its echoes.
  const diagnostics = documents
    .flatMap(({ errors, warnings }) => [...errors, ...warnings.filter(({ code }) => code === "TAG_RESOLVE_FAILED")])
    .slice(0, 1)
    .map(({ message, pos }) => explainFault(place(syntaxProblem(message, GENERAL_FIX), ...pos)));
  if (second) {
    const problem = syntaxProblem("a second document starts here", "keep one document in a file");
    diagnostics.push(place(problem, second.range[0], second.range[0] + 3));
  }
  if (diagnostics.length === 0) diagnostics.push(...checkNodes(document, place));
  if (diagnostics.length > 0) throw new InputError(diagnostics);
  return document;
}

/** The parser's words for these two slips, both from pasting, do not name them. */
function explainFault(diagnostic: Diagnostic): Diagnostic {
  const { excerpt = "" } = diagnostic;
  if (excerpt.startsWith("```")) return { ...diagnostic, message: "this is a Markdown code fence", fix: "remove it" };
  if (!/^\s*\u00a0|:\u00a0/.test(excerpt)) return diagnostic;
  return { ...diagnostic, message: "this line holds a non-breaking space", fix: "replace it with a plain space" };
}

/** Watches the parser's stack, so that runaway nesting is refused where it starts, before anything recurses. */
function tokenise(text: string, place: Placer): CST.Token[] {
  const parser = new Parser();
  const tokens: CST.Token[] = [];
  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) tokens.push(token);
    // The stack also holds the document and the scalar being read.
    if (parser.stack.length > LIMITS.nestingDepth + 2) throw new InputError([place(TOO_DEEP, parser.offset)]);
  }
  return [...tokens, ...parser.end()];
}

function checkNodes(document: Document.Parsed, place: Placer): Diagnostic[] {
  const diagnostics: Diagnostic[] = [];
  const anchors = new Set<string>();
  let aliases = 0;
  const report = (problem: Problem, node: unknown) => {
    const [start, end] = (isNode(node) && node.range) || [];
    if (diagnostics.length < MAX_REPORTED) diagnostics.push(place(problem, start, end));
  };

  const walk = (node: unknown): void => {
    if (isAlias(node)) {
      if (!anchors.has(node.source)) report(aliasProblem(`\`*${node.source}\` names no finished anchor`), node);
      else if (++aliases === LIMITS.yamlAliases + 1) report(aliasProblem("the file has too many aliases"), node);
      return;
    }
    if (!isNode(node)) return;
    if (isScalar(node) && !node.tag && DIGITS_AS_TEXT.test(node.source ?? "")) node.value = node.source;
    // An anchor counts only once its value has ended: an alias inside it would be a cycle.
    if (node.anchor) anchors.delete(node.anchor);
    if (isSeq(node)) node.items.forEach(walk);
    if (isMap(node)) {
      const keys = new Set<string>();
      for (const { key, value } of node.items) {
        if (isMap(key) || isSeq(key)) {
          report(syntaxProblem("a key must be text", "put a value that starts with `{{` in quotes"), key);
        } else if (isScalar(key) && typeof key.value !== "symbol") {
          const name = String(key.value);
          if (keys.has(name)) report(syntaxProblem("this key appears twice", "remove one, or merge the two"), key);
          keys.add(name);
        }
        walk(key);
        walk(value);
      }
    }
    if (node.anchor) anchors.add(node.anchor);
  };
  walk(document.contents);
  return diagnostics;
}

/** Turns each number, boolean and null that would be written back in another way into the text that was typed. */
function keepSpellings(document: Document.Parsed): Document.Parsed {
  visit(document, {
    Scalar(_, node) {
      const { value, source = "", tag } = node;
      if (tag || typeof value === "string" || typeof value === "symbol" || source === "" || source === "~") return;
      if (source !== String(value) || (Number.isInteger(value) && !Number.isSafeInteger(value))) node.value = source;
    },
  });
  return document;
}

/** A copy of `value` in which each integer that a number cannot hold is a `bigint`, with the digits that were typed. */
function withDigits(value: unknown, typed: unknown): unknown {
  if (Array.isArray(value)) return value.map((item, index) => withDigits(item, valueAt(typed, [index])));
  if (isRecord(value)) {
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key, withDigits(item, valueAt(typed, [key]))]),
    );
  }
  const isRounded = Number.isInteger(value) && !Number.isSafeInteger(value) && /^-?\d+$/.test(String(typed));
  return isRounded ? BigInt(String(typed)) : value;
}

/** Searching a large map once for each of its problems would take quadratic time. */
const pairsByKey = new WeakMap<YAMLMap, Map<string, Pair>>();

function findChild(node: unknown, step: string | number): { key?: unknown; value: unknown } | undefined {
  if (isSeq(node)) return Number(step) in node.items ? { value: node.items[Number(step)] } : undefined;
  if (!isMap(node)) return undefined;
  const index = () => new Map(node.items.map((pair) => [String(isScalar(pair.key) && pair.key.value), pair]));
  return cached(pairsByKey, node, index).get(String(step));
}

function findRange(root: unknown, path: Path, part: "key" | "value"): SourceRange {
  let found: { key?: unknown; value: unknown } = { value: root };
  for (const step of path) {
    const child = findChild(found.value, step);
    if (!child) break;
    found = child;
  }
  return inlineRange(found[part]) ?? inlineRange(found.key) ?? firstRange(found.value) ?? [];
}

/** An indented map or list has none, nor has an empty value. They are best pointed at through their key. */
function inlineRange(node: unknown): SourceRange | undefined {
  const [start = 0, end = 0] = (isNode(node) && node.range) || [];
  const isIndented = (isMap(node) || isSeq(node)) && !node.flow;
  return end > start && !isIndented ? [start, end] : undefined;
}

function firstRange(node: unknown): SourceRange | undefined {
  return (
    inlineRange(node) ??
    (isMap(node) ? inlineRange(node.items[0]?.key) : isSeq(node) ? firstRange(node.items[0]) : undefined)
  );
}
