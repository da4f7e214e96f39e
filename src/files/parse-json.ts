import { InputError } from "../base/errors.js";
import { parseExactJson } from "../base/json.js";
import { LIMITS } from "../base/limits.js";
import { placeInText } from "./positions.js";
import { fileError } from "./read-text.js";

const STRING = /"[^"\\\n]*(?:\\.[^"\\\n]*)*"?/g;
const STRAY_TOKEN = /,\s*[\],]|[/#'`<]|\b(?!true\b|false\b|null\b)[A-Za-z]/;

/** Parses a file as strict JSON. The YAML parser would accept more, and read a `// comment` as part of the next key. */
export function parseJsonFile(text: string, file: string): unknown {
  checkValueCount(text, file);
  try {
    return JSON.parse(text);
  } catch (error) {
    // Node gives no position for a stray token. Those are mostly comments, trailing commas and bare words.
    const position =
      /position (\d+)/.exec((error as Error).message)?.[1] ??
      text.replace(STRING, (string) => "0".repeat(string.length)).search(STRAY_TOKEN);
    const problem = {
      severity: "error",
      code: "file/syntax",
      message: "the file is not valid JSON",
      why: "the rest of the file cannot be checked until it parses.",
      fix: "JSON needs double quotes, and allows neither comments nor trailing commas",
    } as const;
    throw new InputError([placeInText(text, file)(problem, Math.max(0, Number(position)))]);
  }
}

/** The same, for data that a model will read: a large id keeps its digits, as a `bigint`. */
export function parseJsonData(text: string, file: string): unknown {
  checkValueCount(text, file);
  return parseExactJson(text) ?? parseJsonFile(text, file);
}

/** A parsed `{}` takes twenty times the memory of its text, so a limit on a file's size alone would not protect us. */
export function checkValueCount(
  text: string,
  file: string,
  { line = 1, most = LIMITS.jsonValues as number } = {},
): void {
  if (text.length <= most) return;
  let values = 0;
  visitValueStarts(text, () => {
    if (++values <= most) return;
    const message = `this JSON is over the limit of ${most.toLocaleString("en")} values`;
    throw fileError(file, "file/too-large", message, "split it into smaller files", line);
  });
}

/**
 * Visits each opening bracket and comma of JSON text, without building any value. `depth` is 1 for those that come
 * before an item of the outermost list or object.
 */
export function visitValueStarts(text: string, visit: (offset: number, depth: number) => void): void {
  let depth = 0;
  let isInString = false;
  for (let offset = 0; offset < text.length; offset++) {
    const character = text[offset];
    if (character === '"') isInString = !isInString;
    else if (isInString) offset += character === "\\" ? 1 : 0;
    else if (character === "{" || character === "[") visit(offset, ++depth);
    else if (character === "}" || character === "]") depth--;
    else if (character === ",") visit(offset, depth);
  }
}
