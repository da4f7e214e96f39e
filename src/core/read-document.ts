import { type Document, isAlias, isMap, isNode, isScalar, isSeq, type Node, type Pair, type YAMLMap } from "yaml";
import type { Diagnostic, Problem } from "./diagnostic.js";
import { InputError } from "./errors.js";
import { LIMITS } from "./limits.js";
import { aliasProblem, parseYaml, TOO_DEEP } from "./parse-yaml.js";
import { placeInText } from "./place-in-text.js";
import { readText } from "./read-text.js";

export type Path = readonly (string | number)[];

/** A parsed YAML or JSON file that can still point at any of its values. */
export interface SourceDocument {
  file: string;
  value: unknown;
  /** Places a problem at a value, or at its key; a path that isn't there points at its nearest parent. */
  at(path: Path, problem: Problem, part?: "key" | "value"): Diagnostic;
}

/** How many values aliases may add to those that the text spells out. */
const MAX_ALIASED_VALUES = 1_000_000;

export function readDocument(file: string): SourceDocument {
  return parseSource(readText(file, LIMITS.yamlFileBytes), file);
}

export function parseSource(text: string, file: string): SourceDocument {
  const place = placeInText(text, file);
  const document = parseYaml(text, place);
  let value: unknown;
  try {
    value = document.toJS({ maxAliasCount: LIMITS.yamlAliases });
  } catch (error) {
    throw new InputError([place(aliasProblem((error as Error).message))]);
  }
  const excess = text.includes("*") ? findExcess(value, text.length + MAX_ALIASED_VALUES) : undefined;
  if (excess) throw new InputError([place(excess)]);
  return {
    file,
    value,
    at(path, problem, part = "value") {
      const [start, end] = findNode(document, path, part)?.range ?? [];
      return place(problem, start, end);
    },
  };
}

/** Strict JSON: the YAML parser would read a `// comment` as part of the next key. It only finds positions here. */
export function parseJsonSource(text: string, file: string): SourceDocument {
  const place = placeInText(text, file);
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    const position = /position (\d+)/.exec((error as Error).message)?.[1];
    const problem: Problem = {
      severity: "error",
      code: "file/syntax",
      message: "the file is not valid JSON",
      why: "the rest of the file cannot be checked until it parses.",
      fix: "JSON needs double quotes, and allows neither comments nor trailing commas",
    };
    // Node gives no position for some faults. The YAML parser finds most of those.
    if (position === undefined) parseSource(text, file);
    throw new InputError([place(problem, position ? Number(position) : Math.max(0, text.search(/,\s*\]/)))]);
  }
  const excess = findExcess(value, text.length);
  if (excess) throw new InputError([place(excess)]);

  let positions: SourceDocument | undefined;
  return {
    file,
    value,
    at(path, problem, part) {
      // A file that is JSON but not YAML, such as one with a repeated key, has its problems placed at its start.
      positions ??= orUndefined(() => parseSource(text, file)) ?? { file, value, at: (_, each) => place(each) };
      return positions.at(path, problem, part);
    },
  };
}

/** `undefined` when `read` finds the user's file at fault. */
export function orUndefined<T>(read: () => T, onError?: (diagnostics: readonly Diagnostic[]) => void): T | undefined {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    onError?.(error.diagnostics);
    return undefined;
  }
}

function findExcess(root: unknown, maxValues: number): Problem | undefined {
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

const pairsByKey = new WeakMap<YAMLMap, Map<string, Pair>>();

function findPair(map: YAMLMap, name: string): Pair | undefined {
  let pairs = pairsByKey.get(map);
  if (!pairs) {
    pairs = new Map(map.items.map((pair) => [String(isScalar(pair.key) ? pair.key.value : ""), pair]));
    pairsByKey.set(map, pairs);
  }
  return pairs.get(name);
}

function findNode(document: Document, path: Path, part: "key" | "value"): Node | undefined {
  let node: unknown = document.contents;
  let key: unknown;
  for (const step of path) {
    const parent = isAlias(node) ? node.resolve(document) : node;
    const pair = isMap(parent) ? findPair(parent, String(step)) : undefined;
    const child = isSeq(parent) ? parent.items[Number(step)] : pair?.value;
    if (child === undefined) break;
    key = pair?.key;
    node = child;
  }
  // A block's own position is its first entry, and an empty value has none.
  const hasNoPlace = isMap(node) || isSeq(node) ? !node.flow : isScalar(node) && node.source === "";
  return [part === "key" || hasNoPlace ? key : node, node, key].find(isNode);
}
