import { Composer, type CST, type Document, isAlias, isMap, isNode, isScalar, isSeq, Lexer, Parser } from "yaml";
import type { Diagnostic, Problem } from "./diagnostic.js";
import { InputError } from "./errors.js";
import { LIMITS } from "./limits.js";
import type { Placer } from "./place-in-text.js";

const MAX_REPORTED = 10;

// The library's own check for repeated keys takes quadratic time, so `checkNodes` does it.
const OPTIONS = { merge: true, schema: "core", uniqueKeys: false, logLevel: "error" } as const;

export const TOO_DEEP: Problem = {
  severity: "error",
  code: "file/too-deep",
  message: `values are nested more than ${LIMITS.nestingDepth} levels deep`,
  why: "deeper nesting could exhaust the stack.",
  fix: "flatten the structure",
};

export const aliasProblem = (message: string): Problem => ({
  severity: "error",
  code: "file/aliases",
  message,
  why: "aliases can make a small file expand without end.",
  fix: `define each anchor before and outside its aliases, and keep them under ${LIMITS.yamlAliases} expansions`,
});

const syntaxProblem = (message: string, fix: string): Problem => ({
  severity: "error",
  code: "file/syntax",
  message,
  why: "the rest of the file cannot be checked until it parses.",
  fix,
});

/** The one YAML document in `text`, within the limits on nesting and aliases. */
export function parseYaml(text: string, place: Placer): Document.Parsed {
  const documents = [...new Composer(OPTIONS).compose(tokensOf(text, place), true, text.length)];
  // A closing `---` starts a second, empty document, which holds nothing to lose.
  const filled = documents.filter(({ contents }) => contents && !(isScalar(contents) && contents.source === ""));
  const [document = documents[0] as Document.Parsed, second] = filled;

  const fix = "correct the syntax here; indent with spaces, and quote values that hold `: `, `#` or `{`";
  const diagnostics = documents
    .flatMap(({ errors, warnings }) => [...errors, ...warnings.filter(({ code }) => code === "TAG_RESOLVE_FAILED")])
    .slice(0, MAX_REPORTED)
    .map(({ message, pos }) => place(syntaxProblem(message, fix), ...pos));
  if (second) {
    const problem = syntaxProblem("a second document starts here", "keep one document in a file");
    diagnostics.push(place(problem, second.range[0], second.range[0] + 3));
  }
  if (diagnostics.length === 0) diagnostics.push(...checkNodes(document, place).slice(0, MAX_REPORTED));
  if (diagnostics.length > 0) throw new InputError(diagnostics);
  return document;
}

/** Watches the parser's stack, so that runaway nesting is refused where it starts, before anything recurses. */
function tokensOf(text: string, place: Placer): CST.Token[] {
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
