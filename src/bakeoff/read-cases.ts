import { basename, extname } from "node:path";
import { sortedBy } from "../base/collections.js";
import { digest } from "../base/digest.js";
import { ModelrigError } from "../base/errors.js";
import { canonicalJson, parseExactJson } from "../base/json.js";
import { didYouMean } from "../base/suggest.js";
import { isFile } from "../files/find-files.js";
import { type DataRecord, readRecords } from "../files/read-records.js";
import type { Route } from "../project/route.js";
import { counted } from "../report/format.js";
import { type RunInput, readRunInput, SEARCH_FIELDS } from "../run/run-input.js";
import { word } from "../trials/read-dataset.js";
import { TOOL_CALLS } from "./bakeoff-run.js";
import { readCaptures } from "./captures.js";
import { checkExpected, declaredFields, type ExpectedCall } from "./expected.js";
import { besideRoute } from "./route-files.js";
import { checkCell } from "./spreadsheet-cells.js";

const SUFFIXES = ["jsonl", "json", "yaml", "yml", "csv", "tsv"].map((extension) => `.cases.${extension}`);

export interface FoundCases {
  cases: BakeoffCase[];
  /** Absent for captures. */
  file?: string;
  notes: string[];
}

/** The named file, or else the one beside the route, or else the route's captures. */
export async function findCases(
  route: Route,
  stateDir: string,
  flags: { cases?: string; captures?: boolean },
): Promise<FoundCases> {
  const beside = flags.captures ? [] : SUFFIXES.map((suffix) => besideRoute(route, suffix)).filter(isFile);
  const [file, other] = flags.cases === undefined ? beside : [flags.cases];
  if (other)
    throw new ModelrigError("bakeoff/two-case-files", `Both ${file} and ${other} exist. Name one with --cases.`);
  if (file === undefined) return capturedCases(route, stateDir);
  return { cases: await readCases(file, route), file, notes: [`The cases are from ${file}.`] };
}

async function capturedCases(route: Route, stateDir: string): Promise<FoundCases> {
  const captures = await readCaptures(route.name, stateDir);
  const fitting = captures
    .map(({ id, capture: { input, search, tool_results, proxy_user } }) => ({
      id,
      given: { input, search, toolResults: tool_results, proxyUser: proxy_user },
    }))
    .filter(({ given }) => problemWith(route, given) === undefined);
  const outdated = captures.length - fitting.length;
  const notes =
    outdated > 0 ? [`Left out for not fitting the route's variables: ${counted(outdated, "capture")}.`] : [];
  if (fitting.length === 0) {
    const remedy = `Give --cases FILE, write ${besideRoute(route, ".cases.jsonl")}, or set \`capture: true\` and run the route.`;
    throw new ModelrigError("bakeoff/no-cases", [`${route.name} has no cases.`, ...notes, remedy].join(" "));
  }
  return { cases: withGroups(fitting), notes: ["The cases are the route's latest captures.", ...notes] };
}

// `captured_answer` is there for people, and is not read.
const FIELDS = ["id", "input", "search", "expected", "group", "tool_results", "proxy_user", "captured_answer"];

const expectedColumns = (route: Route) => [...declaredFields(route), ...(route.tools.length > 0 ? [TOOL_CALLS] : [])];

/** Reads a route's cases, and checks each against the route, so that a bad row costs no model call. */
export async function readCases(file: string, route: Route): Promise<BakeoffCase[]> {
  const columns = {
    input: route.prompt.variables.map(({ name }) => name),
    search: SEARCH_FIELDS,
    expected: expectedColumns(route),
  };
  const dotted = Object.entries(columns).flatMap(([field, names]) => names.map((name) => `${field}.${name}`));
  const ids = new Set<string>();

  const cases = await readRecords(file, [...FIELDS, ...dotted.map((name) => name.toLowerCase())], (record) => {
    const id = word(record, "id") ?? `${basename(file, extname(file))}:${record.position}`;
    if (ids.has(id)) throw record.error("data/duplicate-id", "an earlier row has this id", "make ids unique");
    ids.add(id);

    const isSheet = record.delimiter !== undefined;
    const whole = (name: string) => {
      const value = record.asTyped(name) ?? undefined;
      return isSheet && typeof value === "string" ? (parseExactJson(value) ?? value) : value;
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
        ? "fill in columns such as `input.<variable>` and `search.content`; or give `input` and `search` as JSON, which can hold an empty text"
        : "write {id, input: {variable: value}, search: [{url, title, content}], expected: {field: value}}";
      throw record.error("bakeoff/invalid-case", problem, fix);
    }
    const expected = checkExpected(route, readExpected(route, record), record);
    try {
      canonicalJson([given, expected]);
    } catch {
      throw record.error("data/too-deep", "this row's values are nested too deeply", "give such a value as text");
    }
    return { id, group: word(record, "group"), given, ...expected };
  });
  return withGroups(cases);
}

/** A CSV file gives `expected` as one JSON cell, or as plain cells, which a spreadsheet may have rewritten. */
function readExpected(route: Route, record: DataRecord): unknown {
  const spread = spreadOver(record, "expected", expectedColumns(route));
  const whole = record.fields.expected ?? undefined;
  if (record.delimiter === undefined) return spread ?? whole;
  for (const [name, cell] of Object.entries(spread ?? {})) {
    const schema = Object(route.schema?.properties)[name];
    if (schema) checkCell(`expected.${name}`, String(cell), schema, record);
  }
  if (typeof whole !== "string") return spread;
  const parsed = parseExactJson(whole);
  // A bare number stays as it is written, so that the phrase `12.50` does not become `12.5`.
  if (parsed !== undefined && typeof parsed !== "number" && typeof parsed !== "bigint") return parsed ?? whole;
  checkCell("expected", whole, route.schema ?? { type: "string" }, record);
  return whole;
}

/** Why the route would refuse this input, in words that quote none of it. */
function problemWith(route: Route, given: CaseInput): string | undefined {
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

export type CaseInput = Pick<RunInput, "input" | "search" | "toolResults" | "proxyUser">;

export interface BakeoffCase {
  id: string;
  /** Cases of one group aren't independent evidence. */
  group: string;
  given: CaseInput;
  expected?: unknown;
  expectedCalls?: ExpectedCall[];
}

export type UngroupedCase = Omit<BakeoffCase, "group"> & { group?: string };

/** Copies of a case share a group, so that pasting one many times proves no more than running it once. */
function withGroups(cases: readonly UngroupedCase[]): BakeoffCase[] {
  const groupOfInput = new Map<string, string>();
  return cases.map((each) => {
    const key = digest(each.given);
    const group = each.group ?? groupOfInput.get(key) ?? each.id;
    if (!groupOfInput.has(key)) groupOfInput.set(key, group);
    return { ...each, group };
  });
}

export interface RankedCase extends BakeoffCase {
  /** Its place in a fixed shuffle, which decides the sample, the cases attacked and the arm that goes first. */
  rank: number;
}

/** A fixed random sample, in the file's order. The first rows would not do, as they are often all of one kind. */
export function sampleCases(cases: readonly BakeoffCase[], limit = Infinity): RankedCase[] {
  const shuffled = sortedBy(cases, ({ id }) => digest(id));
  const ranks = new Map(shuffled.map(({ id }, rank) => [id, rank]));
  return cases.map((each) => ({ ...each, rank: ranks.get(each.id) ?? 0 })).filter(({ rank }) => rank < limit);
}
