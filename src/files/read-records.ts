import { extname } from "node:path";
import type { Diagnostic } from "../base/errors.js";
import { InputError } from "../base/errors.js";
import { isRecord, parseJson } from "../base/json.js";
import { LIMITS } from "../base/limits.js";
import { byteLines, decodeText, fileError, readBytes, readText } from "./read-text.js";
import { checkRowCount, findMisspelling, type Row } from "./rows.js";

/** One row of a data file. Field names are in lower case; a CSV file's values are all strings. */
export interface DataRecord {
  fields: Record<string, unknown>;
  /** Counts rows from 1. */
  position: number;
  /** An error at this row. It must not quote the row's text. */
  error(code: string, message: string, fix: string): InputError;
}

const MAX_REPORTED = 20;

/**
 * Reads JSON Lines, JSON, YAML or CSV, turning each row into a value with `convert`, which throws
 * `record.error(…)` for a bad row. The errors of all rows are thrown together.
 * Extra fields are allowed, except one that looks like a misspelling of an absent known field.
 */
export async function readRecords<T>(
  file: string,
  knownFields: readonly string[],
  convert: (record: DataRecord) => T,
): Promise<T[]> {
  const converted: T[] = [];
  const diagnostics: Diagnostic[] = [];
  const toRecord = recordMaker(file, knownFields);
  let position = 0;
  for (const row of await rowsOf(file, knownFields)) {
    checkRowCount(++position, file);
    try {
      converted.push(convert(toRecord(row, position)));
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      diagnostics.push(...error.diagnostics);
      if (diagnostics.length >= MAX_REPORTED) break;
    }
  }
  if (diagnostics.length > 0) throw new InputError(diagnostics);
  if (position === 0) throw fileError(file, "data/empty", "the file holds no rows", "add at least one row");
  return converted;
}

function recordMaker(file: string, knownFields: readonly string[]) {
  return ({ value, line }: Row, position: number): DataRecord => {
    const error: DataRecord["error"] = (code, message, fix) => fileError(file, code, message, fix, line());
    if (value === undefined) throw error("data/syntax", "this line is not valid JSON", "write one JSON object a line");
    if (!isRecord(value)) throw error("data/not-a-row", "this row is not an object", "give each row named fields");

    if (Object.keys(value).every((name) => knownFields.includes(name))) return { fields: value, position, error };
    const entries = Object.entries(value).map(([name, field]) => [name.trim().toLowerCase(), field] as const);
    const fields = Object.fromEntries(entries);
    if (Object.keys(fields).length < entries.length) {
      throw error("data/duplicate-field", "two fields differ only in letter case", "remove or rename one");
    }
    const misspelling = findMisspelling(Object.keys(fields), knownFields);
    if (misspelling) throw error("data/unknown-field", ...misspelling);
    return { fields, position, error };
  };
}

async function rowsOf(file: string, knownFields: readonly string[]): Promise<Iterable<Row>> {
  switch (extname(file).toLowerCase()) {
    case ".jsonl":
    case ".ndjson":
      return jsonLines(file);
    case ".csv":
    case ".tsv":
      return (await import("./csv-rows.js")).csvRows(readText(file), file, knownFields);
    case ".json":
      return listRows(readText(file), file, "json");
    case ".yaml":
    case ".yml":
      return listRows(readText(file, LIMITS.yamlFileBytes), file, "yaml");
    default:
      throw fileError(file, "data/unknown-format", "unknown file type", "name it .jsonl, .json, .yaml or .csv");
  }
}

// Decoded line by line: one non-Latin character would double the size of a whole-file string.
function* jsonLines(file: string): Generator<Row> {
  let lines = 0;
  for (const bytes of byteLines(readBytes(file))) {
    const line = ++lines;
    const text = decodeText(bytes, file, line);
    if (text.trim() !== "") yield { value: parseJson(text), line: () => line };
  }
}

async function listRows(text: string, file: string, format: "json" | "yaml"): Promise<Row[]> {
  const { parseSource } = await import("./read-document.js");
  let document: ReturnType<typeof parseSource> | undefined;
  const locatable = text.length <= LIMITS.yamlFileBytes;
  const source = () => {
    try {
      document ??= parseSource(text, file);
      return document;
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      throw new InputError(error.diagnostics.map(({ excerpt: _privateText, ...diagnostic }) => diagnostic));
    }
  };

  // YAML is a superset of JSON, so its parser can say where broken JSON goes wrong.
  const value = (format === "json" ? parseJson(text) : undefined) ?? (locatable ? source().value : undefined);
  if (value === undefined) throw fileError(file, "data/syntax", "the file is not valid JSON", "correct its syntax");
  if (value === null) return [];
  if (!Array.isArray(value))
    throw fileError(file, "data/not-a-list", "the file is not a list", "make it a list of rows");
  const anywhere = { severity: "error", code: "", message: "", fix: "" } as const;
  return value.map((row, index) => ({ value: row, line: () => (locatable ? source().at([index], anywhere).line : 1) }));
}
