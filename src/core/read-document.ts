import { isAlias, isMap, isNode, isScalar, isSeq, LineCounter, type Node, parseDocument } from "yaml";
import type { Diagnostic, Problem } from "./diagnostic.js";
import { InputError } from "./errors.js";
import { LIMITS } from "./limits.js";
import { fileError, readText } from "./read-text.js";

export type Path = readonly (string | number)[];

/** A parsed YAML or JSON file that can still point at any of its values. */
export interface SourceDocument {
  file: string;
  value: unknown;
  /** Places a problem at a value, or at its key; a path that isn't there points at its nearest parent. */
  at(path: Path, problem: Problem, part?: "key" | "value"): Diagnostic;
}

export function readDocument(file: string): SourceDocument {
  return parseSource(readText(file, LIMITS.yamlFileBytes), file);
}

export function parseSource(text: string, file: string): SourceDocument {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true });

  const place = (problem: Problem, [start = 0, end = 0]: readonly number[]): Diagnostic => {
    const { line, col } = lineCounter.linePos(start);
    const excerpt = text.slice(lineCounter.lineStarts[line - 1], lineCounter.lineStarts[line]).trimEnd();
    const length = Math.max(1, Math.min(end - start, excerpt.length - col + 1));
    return { ...problem, file, line, column: col, length, excerpt };
  };

  if (document.errors.length > 0) {
    const fix = "correct the syntax here; indent with spaces, and quote values that hold `: `, `#` or `{`";
    throw new InputError(
      document.errors
        .slice(0, 10)
        .map(({ message, pos }) => place({ severity: "error", code: "file/syntax", message, fix }, pos)),
    );
  }

  const find = (path: Path, part: "key" | "value"): Node | undefined => {
    let node: unknown = document.contents;
    let key: unknown;
    for (const step of path) {
      const parent = isAlias(node) ? node.resolve(document) : node;
      const pair = isMap(parent)
        ? parent.items.find((item) => isScalar(item.key) && String(item.key.value) === String(step))
        : undefined;
      const child = isSeq(parent) ? parent.items[Number(step)] : pair?.value;
      if (child === undefined) break;
      key = pair?.key;
      node = child;
    }
    // A block's own position is its first entry, which would point at the wrong line.
    const isBlock = (isMap(node) || isSeq(node)) && !node.flow;
    return [part === "key" || isBlock ? key : node, node, key].find(isNode);
  };

  try {
    return {
      file,
      value: document.toJS({ maxAliasCount: LIMITS.yamlAliases }),
      at: (path, problem, part = "value") => place(problem, find(path, part)?.range ?? []),
    };
  } catch (error) {
    const fix = `define each anchor before its alias, and keep aliases under ${LIMITS.yamlAliases} expansions`;
    throw fileError(file, "file/aliases", (error as Error).message, fix);
  }
}
