import { extname } from "node:path";
import { InputError } from "../base/errors.js";
import { isRecord } from "../base/json.js";
import { LIMITS } from "../base/limits.js";
import { parseJsonData } from "../files/parse-json.js";
import { readDocument } from "../files/read-document.js";
import { readRecords } from "../files/read-records.js";
import { fileError, readText, withoutQuoting } from "../files/read-text.js";
import { type RunInput, SEARCH_FIELDS, type SearchResult, toSearchResult } from "./run-input.js";

export interface CallFiles {
  input?: string;
  search?: string;
  toolResult?: string[];
  proxyUser?: string;
  /** One value a line. A file, since a command line is visible to other users and stays in the shell's history. */
  known?: string;
}

const readCallText = (file: string) => readText(file, LIMITS.textChars);

/** Reads one route call from its files. `readStdin` gives the variables when `input` is `-`. */
export async function readCallFiles(
  { input, search, toolResult = [], proxyUser, known }: CallFiles,
  readStdin: () => Promise<string>,
): Promise<RunInput> {
  return {
    input: input === undefined ? {} : await readVariables(input, readStdin),
    search: search === undefined ? undefined : await readSearchResults(search),
    toolResults: toolResult.map(readCallText),
    proxyUser: proxyUser === undefined ? undefined : readCallText(proxyUser),
    known: known === undefined ? undefined : readKnown(known),
  };
}

function readKnown(file: string): string[] {
  const values = readCallText(file)
    .split(/[\r\n]+/)
    .filter((line) => line.trim() !== "");
  if (values.length > 0) return values;
  // A failed export leaves an empty file, and the values that it should hold would be sent.
  throw fileError(file, "data/empty", "the file holds no identifiers", "write one a line, or leave out --known");
}

async function readVariables(file: string, readStdin: () => Promise<string>): Promise<Record<string, unknown>> {
  const name = file === "-" ? "(stdin)" : file;
  const isYaml = /^\.ya?ml$/i.test(extname(file));
  const text = isYaml ? "" : file === "-" ? await readStdin() : readCallText(file);
  const value = withoutQuoting(() => {
    if (isYaml) return readDocument(file).valueAsTyped();
    return parseJsonData(text, name);
  });
  if (!isRecord(value)) {
    throw fileError(name, "route/invalid-input", "the file is not an object", 'write {"variable": "value"}');
  }
  return value;
}

async function readSearchResults(file: string): Promise<SearchResult[]> {
  try {
    return await readRecords(file, SEARCH_FIELDS, ({ fields, error }) => {
      const result = toSearchResult(fields);
      if (result) return result;
      throw error("route/invalid-input", "this is not a search result", "give `url`, `title` and `content` as text");
    });
  } catch (error) {
    if (error instanceof InputError && error.code === "data/empty") return [];
    throw error;
  }
}
