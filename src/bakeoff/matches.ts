import { isRecord } from "../base/json.js";
import { folded } from "../base/text.js";

const PLAIN_NUMBER = /^[-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:e[-+]?\d+)?$/i;
/** Absorbs rounding such as 0.1 + 0.2, and stays below the last digit of a 14-digit id. */
const ROUNDING = 4 * Number.EPSILON;

export function asNumber(value: unknown): number | undefined {
  if (typeof value === "string") return PLAIN_NUMBER.test(value.trim()) ? Number(value) : undefined;
  return typeof value === "number" ? value : undefined;
}

export function asBoolean(value: unknown): boolean | undefined {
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
