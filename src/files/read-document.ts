import type { Diagnostic, Problem } from "../base/errors.js";
import { InputError } from "../base/errors.js";
import { LIMITS } from "../base/limits.js";
import { parsePlainYaml } from "./parse-plain-yaml.js";
import { findExcess, parseYaml } from "./parse-yaml.js";
import { findSpan, type Outline, placeInText } from "./positions.js";
import { readText } from "./read-text.js";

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
  const place = placeInText(text, file);
  const parsed = parsePlainYaml(text) ?? parseYaml(text, place);
  let outline: Outline | undefined;
  return {
    file,
    value: parsed.value,
    at(path, problem, part = "value") {
      outline ??= parsed.outline();
      const [start, end] = findSpan(outline, path, part) ?? [];
      return place(problem, start, end);
    },
  };
}

const STRAY_TOKEN = /,\s*[\],]|[/#'`<]|\b(?!true\b|false\b|null\b)[A-Za-z]/;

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
    // Node gives no position for a stray token. Those are mostly comments, trailing commas and bare words.
    const stray = () =>
      text.replace(/"(?:[^"\\\n]|\\.)*"?/g, (string) => "0".repeat(string.length)).search(STRAY_TOKEN);
    throw new InputError([place(problem, position ? Number(position) : Math.max(0, stray()))]);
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
