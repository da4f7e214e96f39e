import { type Diagnostic, InputError, type Problem } from "../base/errors.js";
import { parseExactJson, SIXTEEN_DIGITS } from "../base/json.js";
import { LIMITS } from "../base/limits.js";
import { parseJsonFile } from "./parse-json.js";
import { findExcess, parseYaml } from "./parse-yaml.js";
import { type Path, placeInText } from "./positions.js";
import { orUndefined, readText } from "./read-text.js";

/** A parsed YAML or JSON file that can still point at any of its values. */
export interface SourceDocument {
  file: string;
  value: unknown;
  /** For data that a model will read: a YAML value that parsing would respell, such as `250.00` or `1E10`, is text. */
  valueAsTyped(): unknown;
  /** For schemas and arguments: an integer that a number cannot hold is a `bigint`. */
  exactValue(): unknown;
  /** Places a problem at a value, or at its key; a path that isn't there points at its nearest parent. */
  at(path: Path, problem: Problem, part?: "key" | "value"): Diagnostic;
}

export function readDocument(file: string): SourceDocument {
  return parseSource(readText(file, LIMITS.yamlFileBytes), file);
}

/** Parses YAML, of which JSON is a part. A file named `.json` must also be strict JSON. */
export function parseSource(text: string, file: string): SourceDocument {
  if (/\.json$/i.test(file)) parseJsonFile(text, file);
  const place = placeInText(text, file);
  const { findRange, ...values } = parseYaml(text, place);
  return { file, ...values, at: (path, problem, part = "value") => place(problem, ...findRange(path, part)) };
}

/** For JSON that may be large. The far slower YAML parser runs only when a problem needs its place. */
export function parseJsonSource(text: string, file: string): SourceDocument {
  const place = placeInText(text, file);
  const value = parseJsonFile(text, file);
  const excess = findExcess(value, text.length);
  if (excess) throw new InputError([place(excess)]);

  let at: SourceDocument["at"] | undefined;
  return {
    file,
    value,
    valueAsTyped: () => value,
    exactValue: () => (SIXTEEN_DIGITS.test(text) ? parseExactJson(text) : value),
    at(path, problem, part) {
      // A file that is JSON but not YAML, such as one with a repeated key, has its problems placed at its start.
      at ??= orUndefined(() => parseSource(text, file))?.at ?? ((_, each) => place(each));
      return at(path, problem, part);
    },
  };
}
