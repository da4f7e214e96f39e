import { extname } from "node:path";
import type { Diagnostic } from "../base/errors.js";
import { InputError } from "../base/errors.js";
import { isRecord, parseExactJson, parseJson } from "../base/json.js";
import { checkValueCount, parseJsonData, visitValueStarts } from "./parse-json.js";
import { lineFinder } from "./positions.js";
import { byteLines, decodeText, fileError, readBytes, readText, withoutQuoting } from "./read-text.js";
import { checkRowCount, findMisspelling, type Row } from "./rows.js";

/** One row of a data file. Field names are in lower case; a CSV file's values are all strings. */
export interface DataRecord {
  fields: Record<string, unknown>;
  /** Counts rows from 1. */
  position: number;
  /** What separates the cells of a CSV file. A semicolon suggests a locale that writes 1500 as `1.500`. */
  delimiter?: string;
  /** A field as a model should read it: YAML's `250.00` and `1E10` stay as they were typed, as text. */
  asTyped(name: string): unknown;
  /** An error at this row. It must not quote the row's text. */
  error(code: string, message: string, fix: string): InputError;
}

const MAX_REPORTED = 20;
const JSON_LINES_FIX =
  "write one JSON object a line, ended by LF or CRLF, with no comments or trailing commas; name a list in [ ] .json";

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
  for (const row of await readRows(file, knownFields)) {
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
  return ({ value, line, asTyped: typedRow, delimiter }: Row, position: number): DataRecord => {
    const error: DataRecord["error"] = (code, message, fix) => fileError(file, code, message, fix, line());
    if (value === undefined) throw error("data/syntax", "this line is not valid JSON", JSON_LINES_FIX);
    if (!isRecord(value)) throw error("data/not-a-row", "this row is not an object", "give each row named fields");

    const asTyped = (name: string) => lowerCaseNames(typedRow?.() ?? value)[name];
    const record = { fields: value, position, delimiter, asTyped, error };
    if (Object.keys(value).every((name) => knownFields.includes(name))) return record;
    const fields = lowerCaseNames(value);
    if (Object.keys(fields).length < Object.keys(value).length) {
      throw error("data/duplicate-field", "two fields differ only in letter case", "remove or rename one");
    }
    const misspelling = findMisspelling(Object.keys(fields), knownFields);
    if (misspelling) throw error("data/unknown-field", ...misspelling);
    return { ...record, fields };
  };
}

function lowerCaseNames(row: unknown): Record<string, unknown> {
  return Object.fromEntries(Object.entries(Object(row)).map(([name, field]) => [name.trim().toLowerCase(), field]));
}

async function readRows(file: string, knownFields: readonly string[]): Promise<Iterable<Row>> {
  switch (extname(file).toLowerCase()) {
    case ".jsonl":
    case ".ndjson":
      return jsonLines(file);
    case ".csv":
    case ".tsv":
      return (await import("./csv-rows.js")).csvRows(readText(file), file, knownFields);
    case ".json":
      return jsonRows(file, knownFields);
    case ".yaml":
    case ".yml":
      return yamlRows(file);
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
    checkValueCount(text, file, { line });
    if (text.trim() !== "") yield { value: parseExactJson(text), line: () => line };
  }
}

/** A list of rows, one row, or JSON Lines, which many tools save as `.json`. */
function jsonRows(file: string, knownFields: readonly string[]): Iterable<Row> {
  const text = readText(file);
  if (text.trim() === "") return [];
  if (isJsonLines(text.trim(), file)) return jsonLines(file);

  // Counted before parsing, which for millions of tiny rows would take gigabytes.
  const separators: number[] = [];
  visitValueStarts(text, (offset, depth) => depth === 1 && checkRowCount(separators.push(offset), file));
  const findLine = lineFinder(text);
  const parsed = withoutQuoting(() => parseJsonData(text, file));
  if (isRow(parsed, knownFields)) return [{ value: parsed, line: () => 1 }];
  return requireList(parsed, file).map((value, index) => ({
    value,
    line() {
      const after = (separators[index] ?? 0) + 1;
      return findLine(after + text.slice(after).search(/\S/)).line;
    },
  }));
}

/** The first line is a whole object, and more lines follow. */
function isJsonLines(text: string, file: string): boolean {
  if (!text.startsWith("{")) return false;
  const [firstLine = ""] = text.split("\n", 1);
  checkValueCount(firstLine, file);
  const first = parseJson(firstLine);
  return isRecord(first) && firstLine !== text;
}

function isRow(value: unknown, knownFields: readonly string[]): boolean {
  return isRecord(value) && knownFields.some((name) => name in lowerCaseNames(value));
}

async function yamlRows(file: string): Promise<Row[]> {
  const { readDocument } = await import("./read-document.js");
  const document = withoutQuoting(() => readDocument(file));
  const anywhere = { severity: "error", code: "", message: "", fix: "" } as const;
  let typedRows: unknown[] | undefined;
  return requireList(document.value, file).map((value, index) => ({
    value,
    line: () => document.at([index], anywhere).line,
    asTyped() {
      typedRows ??= requireList(document.valueAsTyped(), file);
      return typedRows[index];
    },
  }));
}

function requireList(value: unknown, file: string): unknown[] {
  if (value === null || Array.isArray(value)) return value ?? [];
  throw fileError(file, "data/not-a-list", "the file is not a list", "make it a list of rows");
}
