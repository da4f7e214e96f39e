import { basename, extname } from "node:path";
import { ModelrigError } from "../base/errors.js";
import { canonicalJson, isRecord, parseJson } from "../base/json.js";
import { didYouMean } from "../base/suggest.js";
import { type DataRecord, readRecords } from "../files/read-records.js";
import type { Route } from "../project/route.js";
import { readRunInput, SEARCH_FIELDS } from "../run/run-input.js";
import { type BakeoffCase, type CaseInput, withGroups } from "./bakeoff-case.js";
import { checkExpected, declaredFields } from "./check-expected.js";

const FIELDS = ["id", "input", "search", "expected", "group", "tool_results", "proxy_user"];

/** Reads a route's cases, and checks each against the route, so that a bad row costs no model call. */
export async function readCases(file: string, route: Route): Promise<BakeoffCase[]> {
  const columns = {
    input: route.prompt.variables.map(({ name }) => name),
    search: SEARCH_FIELDS,
    expected: declaredFields(route),
  };
  const dotted = Object.entries(columns).flatMap(([field, names]) => names.map((name) => `${field}.${name}`));
  const isSheet = /\.[ct]sv$/i.test(file);
  const ids = new Set<string>();

  const cases = await readRecords(file, [...FIELDS, ...dotted.map((name) => name.toLowerCase())], (record) => {
    const id = word(record, "id") ?? `${basename(file, extname(file))}:${record.position}`;
    if (ids.has(id)) throw record.error("data/duplicate-id", "an earlier row has this id", "make ids unique");
    ids.add(id);

    const whole = (name: string) => {
      const value = record.fields[name] ?? undefined;
      return isSheet && typeof value === "string" ? (parseJson(value) ?? value) : value;
    };
    const spread = (field: keyof typeof columns) => spreadOver(record, field, columns[field]);
    const result = spread("search");
    const given = {
      input: spread("input") ?? whole("input") ?? {},
      search: result ? [result] : whole("search"),
      toolResults: whole("tool_results"),
      proxyUser: record.fields.proxy_user ?? undefined,
    } as CaseInput;
    const problem = problemWith(route, given);
    if (problem) {
      const fix = isSheet
        ? "give `input` and `search` as JSON, or use columns such as `input.<variable>` and `search.content`"
        : "write {id, input: {variable: value}, search: [{url, title, content}], expected: {field: value}}";
      throw record.error("bakeoff/invalid-case", problem, fix);
    }
    const expected = checkExpected(route, spread("expected") ?? whole("expected"), record);
    try {
      canonicalJson([given, expected]);
    } catch {
      throw record.error("data/too-deep", "this row's values are nested too deeply", "give such a value as text");
    }
    return { id, group: word(record, "group"), given, expected };
  });
  return withGroups(cases);
}

/** Why the route would refuse this input, in words that quote none of it. */
export function problemWith(route: Route, given: CaseInput): string | undefined {
  try {
    readRunInput(route, given);
    return undefined;
  } catch (error) {
    if (error instanceof ModelrigError) return error.message;
    throw error;
  }
}

/** The object that columns such as `input.ticker` spell out. Column names have lost their letter case. */
function spreadOver({ fields, error }: DataRecord, field: string, names: readonly string[]) {
  const entries = Object.entries(fields).flatMap(([column, value]) => {
    if (!column.startsWith(`${field}.`)) return [];
    const written = column.slice(field.length + 1);
    const name = names.find((each) => each.toLowerCase() === written);
    if (name === undefined)
      throw error("data/unknown-field", `unknown field \`${column}\``, didYouMean(written, names));
    return [[name, value] as const];
  });
  if (entries.length === 0) return undefined;
  if (fields[field] !== undefined) {
    throw error("data/duplicate-field", `this row has both \`${field}\` and \`${field}.…\``, "keep one form");
  }
  return Object.fromEntries(entries);
}

function word({ fields, error }: DataRecord, name: string): string | undefined {
  const value = fields[name] ?? "";
  if (isRecord(value) || Array.isArray(value)) {
    throw error("data/invalid-value", `\`${name}\` is not a string`, "write one word");
  }
  return String(value).trim() || undefined;
}
