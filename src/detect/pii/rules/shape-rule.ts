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
  isValid?(value: string): boolean;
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
