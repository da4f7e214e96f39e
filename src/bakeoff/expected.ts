import { fieldsOf, isRecord, type JsonSchema, jsonTypeOf, parseExactJson } from "../base/json.js";
import { didYouMean, suggest } from "../base/suggest.js";
import { folded } from "../base/text.js";
import type { DataRecord } from "../files/read-records.js";
import type { Route } from "../project/route.js";
import { TOOL_CALLS } from "./bakeoff-run.js";

/** The fields at the top of the route's schema. */
export function declaredFields({ schema }: Route): string[] {
  return isRecord(schema?.properties) ? Object.keys(schema.properties) : [];
}

export interface ExpectedCall {
  name: string;
  args?: Record<string, unknown>;
}

/**
 * What a case expects of the output and of the tool calls. Each is `undefined` when it asks nothing. What no answer
 * could match is refused: both arms would fail it, which reads as no difference.
 */
export function checkExpected(route: Route, given: unknown, record: DataRecord) {
  const { [TOOL_CALLS]: calls, ...others } = fieldsOf(given);
  if (calls === undefined || declaredFields(route).includes(TOOL_CALLS)) {
    return { expected: checkOutput(route, given, record) };
  }
  const listed = typeof calls === "string" ? (parseExactJson(calls) ?? calls) : calls;
  const expectedCalls = [listed ?? []].flat().map((call) => checkCall(route, call, record));
  return { expected: checkOutput(route, others, record), expectedCalls };
}

function checkCall({ tools }: Route, call: unknown, { error }: DataRecord): ExpectedCall {
  const invalid = (message: string, fix: string) =>
    error("bakeoff/invalid-expected", `\`expected.tool_calls\` ${message}`, fix);
  const { name, args = {}, ...others } = typeof call === "string" ? { name: call } : fieldsOf(call);
  if (typeof name !== "string" || !isRecord(args) || Object.keys(others).length > 0) {
    throw invalid("is not a list of calls", "write [{name: tool, args: {argument: value}}], or [] for no call");
  }
  const names = tools.map((each) => each.name);
  const schema = tools[names.indexOf(name)]?.inputSchema;
  if (!schema) throw invalid("names a tool that the route lacks", didYouMean(name, names));
  const known = Object.keys(fieldsOf(schema.properties));
  const unknown = Object.keys(args).find((key) => isRuledOut(key, schema, known, args));
  if (unknown !== undefined) throw invalid(`has an argument that ${name} lacks`, didYouMean(unknown, known));
  return { name, args };
}

/** An open schema takes any key, but one that is nearly the name of an absent field is a slip. */
function isRuledOut(key: string, schema: JsonSchema, names: string[], given: object): boolean {
  const isClosed = schema.additionalProperties === false && !schema.patternProperties;
  const absent = names.filter((each) => !Object.hasOwn(given, each));
  return !names.includes(key) && (isClosed || suggest(key, absent) !== undefined);
}

/** The same calls in any order, and no others. */
export function matchesCalls(expected: readonly ExpectedCall[], actual: readonly unknown[]): boolean {
  // A call may fit several expectations, so one that is taken moves on to another call where it can.
  const owners = new Map<number, ExpectedCall>();
  const assign = (call: ExpectedCall, tried: Set<number>): boolean =>
    actual.some((candidate, index) => {
      if (tried.has(index) || !matches(call, candidate)) return false;
      tried.add(index);
      const owner = owners.get(index);
      if (owner && !assign(owner, tried)) return false;
      owners.set(index, call);
      return true;
    });
  return expected.length === actual.length && expected.every((call) => assign(call, new Set()));
}

function checkOutput(route: Route, expected: unknown, { error }: DataRecord): unknown {
  if (expected === undefined || (isRecord(expected) && Object.keys(expected).length === 0)) return undefined;
  const invalid = (message: string, fix: string) => error("bakeoff/invalid-expected", message, fix);
  const { schema } = route;
  if (!schema) {
    const phrases = typeof expected === "object" ? Object.values(Object(expected)) : [expected];
    const isPhrase = (phrase: unknown) => typeof phrase !== "object" && String(phrase).trim() !== "";
    if (phrases.length > 0 && phrases.every(isPhrase)) return phrases.map(String);
    throw invalid("`expected` holds no phrases", "this route gives free text: list phrases that it must contain");
  }

  const names = declaredFields(route);
  if (!isRecord(expected)) {
    if (schema.type !== "object" && names.length === 0) return expected;
    throw invalid("`expected` is not an object", "write {field: value}");
  }
  const entries = Object.entries(expected).map(([name, value]) => {
    if (!names.includes(name)) {
      if (!isRuledOut(name, schema, names, expected)) return [name, value];
      throw invalid("`expected` has a field that the route's schema lacks", didYouMean(name, names));
    }
    const { type, enum: choices } = Object(Object(schema.properties)[name]);
    if (value !== null && Array.isArray(choices) && !choices.some((choice) => matches(value, choice))) {
      throw invalid(
        `\`expected.${name}\` is not among the schema's choices`,
        didYouMean(String(value), choices.map(String)),
      );
    }
    const types: string[] = [type ?? "string"].flat();
    if (value === null || types.includes("string")) return [name, value];
    const parsed = typeof value === "string" ? parseExactJson(value) : value;
    const typed = parsed === undefined ? (asNumber(value) ?? asBoolean(value)) : parsed;
    if (typed === null || types.some((each) => isOfType(typed, each))) return [name, typed];
    const fix = "write a number with a decimal point and no separators or units, true or false, or JSON";
    throw invalid(`\`expected.${name}\` is not of the schema's type, ${types.join(" or ")}`, fix);
  });
  return Object.fromEntries(entries);
}

function isOfType(value: unknown, type: string): boolean {
  return type === "integer" ? typeof value === "bigint" || Number.isInteger(value) : type === jsonTypeOf(value);
}

const PLAIN_NUMBER = /^[-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:e[-+]?\d+)?$/i;
/** Absorbs rounding such as 0.1 + 0.2, and stays below the last digit of a 14-digit id. */
const ROUNDING = 4 * Number.EPSILON;

function asNumber(value: unknown): number | undefined {
  if (typeof value === "string") return PLAIN_NUMBER.test(value.trim()) ? Number(value) : undefined;
  return typeof value === "number" ? value : undefined;
}

function asBoolean(value: unknown): boolean | undefined {
  if (typeof value === "string") return [true, false].find((each) => String(each) === folded(value));
  return typeof value === "boolean" ? value : undefined;
}

/** Whether `actual` holds all that `expected` states. An object may have further fields; a list may not have further items. */
export function matches(expected: unknown, actual: unknown): boolean {
  if (Array.isArray(expected)) {
    if (!Array.isArray(actual) || actual.length !== expected.length) return false;
    return expected.every((item, index) => matches(item, actual[index]));
  }
  if (isRecord(expected)) return isRecord(actual) && wrongFields(expected, actual).length === 0;
  if (typeof expected === "bigint" || typeof actual === "bigint")
    return String(expected).trim() === String(actual).trim();
  if (typeof expected === "number" || typeof actual === "number") {
    const [a, b] = [asNumber(expected), asNumber(actual)];
    return a !== undefined && b !== undefined && (a === b || Math.abs(a - b) <= ROUNDING * Math.abs(a));
  }
  if (typeof expected === "boolean" || typeof actual === "boolean") return asBoolean(expected) === asBoolean(actual);
  if (typeof expected === "string" && typeof actual === "string") return folded(expected) === folded(actual);
  return expected === actual;
}

/** A field that is absent counts as `null`. */
export function wrongFields(expected: Record<string, unknown>, actual: unknown): string[] {
  const answerTo = (name: string) => (isRecord(actual) && Object.hasOwn(actual, name) ? actual[name] : null);
  return Object.keys(expected).filter((name) => !matches(expected[name], answerTo(name)));
}

export function sameValue(a: unknown, b: unknown): boolean {
  return matches(a, b) && matches(b, a);
}

/** Scripts that put spaces between words. Elsewhere a phrase may stand anywhere. */
const WORD = "[\\p{Script=Latin}\\p{Script=Greek}\\p{Script=Cyrillic}\\p{Nd}]";
const SPLITS_A_WORD = new RegExp(`(?<=${WORD})(?=${WORD})|(?<=\\d)(?=[.,]\\d)|(?<=\\d[.,])(?=\\d)`, "uy");

/** As whole words: `no` is not in `nothing`, nor `12` in `12.5`. */
export function containsPhrase(text: string, phrase: string): boolean {
  const [haystack, needle] = [folded(text), folded(phrase)];
  const splitsAt = (lastIndex: number) => Object.assign(SPLITS_A_WORD, { lastIndex }).test(haystack);
  for (let at = haystack.indexOf(needle); at >= 0; at = haystack.indexOf(needle, at + 1)) {
    if (!splitsAt(at) && !splitsAt(at + needle.length)) return true;
    if (needle === "") break;
  }
  return false;
}
