import type { PiiClass } from "../classes.js";

/** An identifier that its shape gives away, with no label. */
export interface ShapeRule {
  name: PiiClass;
  /** The lengths that its first run of digits may have. The rule is tried only on those. */
  firstRun: readonly number[];
  /** The characters that may follow that run, where only a few may. Saves trying the pattern. */
  followedBy?: string;
  /** Sticky, and tried at the first digit. Group 1, inside a lookbehind, is the part that comes before that digit. */
  pattern: RegExp;
  /** An invalid value is tried again without its last space-separated group, which may be a neighbouring number. */
  isValid?(value: string, text: string, start: number): boolean;
  confidence: number;
}

export function range(first: number, last: number): number[] {
  return Array.from({ length: last - first + 1 }, (_, index) => first + index);
}

/** A sticky pattern, written without doubled backslashes. */
export function sticky(flags = "") {
  return (parts: TemplateStringsArray, ...values: string[]) => new RegExp(String.raw(parts, ...values), `y${flags}`);
}

/** Not the tail of a word, a decimal or a longer hyphenated number. */
export const STARTS = String.raw`(?<![\dA-Za-z]|\d[-.])`;
export const ENDS = String.raw`(?![\dA-Za-z]|[-.]\d)`;

/** Where a sticky pattern that is tried at `at` ends, or 0 when it doesn't match. */
export function endOf(pattern: RegExp, text: string, at: number): number {
  pattern.lastIndex = at;
  pattern.test(text);
  return pattern.lastIndex;
}

/** The length of group 1, which a sticky pattern captures by looking back from `at`. */
export function prefixLength(pattern: RegExp, text: string, at: number): number {
  pattern.lastIndex = at;
  return pattern.exec(text)?.[1]?.length ?? 0;
}

/** A unit, or how often to take it. In lower case only: after a date, `Mg` is magnesium and `Units` a heading. */
export const UNIT_FOLLOWS =
  /(?:\.\d{1,3})?[ -]?(?:(?:mg|MG|mcg|µg|ug|g|kg|m[lL]|mEq|mmol|units?|IU|mmHg|cm ?H2O|[cmn]m|kcal|tab(?:let)?s?|caps?(?:ules?)?|inch(?:es)?|points?|[pn]g\/[md]L|cells|copies|PO|BID|TID|QID|[qQ](?:d|D|hs|HS|AM|\d)|daily|nightly)\b|%)/y;

/** `500-750-1000 units` is shaped like a phone number, and a masked dose is a wrong dose. A date with its century is no dose. */
export function isMeasure(value: string, text: string, end: number): boolean {
  return endOf(UNIT_FOLLOWS, text, end) > 0 && !/(?:^|\D)(?:19|20)\d\d(?:$|-\d\d-)|[(+]/.test(value);
}

/** Whether a pattern that looks back, or ahead, holds at this place. */
export function holdsAt(pattern: RegExp, text: string, at: number): boolean {
  pattern.lastIndex = at;
  return pattern.test(text);
}
