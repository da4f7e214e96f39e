import { digitsOf } from "../checksums.js";
import { CONFIDENCE } from "../hit.js";
import { range, type ShapeRule, STARTS, sticky } from "./shape-rule.js";

const EXTENSION = String.raw`(?: ?(?:x|ext\.?|extension) ?\d{1,6})?`;
const ENDS = String.raw`(?![\dA-Za-z]|-\d)`;

/** Groups of digits, some perhaps in brackets. Each repeat starts with a separator, so it cannot backtrack far. */
export const DIALLED = String.raw`\d{1,15}(?:(?:[ ./-]| ?\(|\)[ -]?)\d{1,12}){0,7}(?!\d)${EXTENSION}`;

export function hasDigits(value: string, min: number, max: number): boolean {
  const { length } = digitsOf(value.replace(/\(0\)|[ex].*/gi, ""));
  return length >= min && length <= max && !/^\D*\d+\.\d+$/.test(value);
}

const phone = (firstRun: number[], pattern: RegExp, isValid?: (value: string) => boolean): ShapeRule => ({
  name: "phone",
  firstRun,
  pattern,
  isValid,
  confidence: CONFIDENCE.shape,
});

export const PHONE_RULES: readonly ShapeRule[] = [
  // International. No country code starts with 0.
  phone(range(1, 15), sticky("i")`(?<=(?<![\d+]|\de)(\(?\+ ?))(?!0)${DIALLED}`, (value) =>
    hasDigits(value, /^\D*1/.test(value) ? 11 : value.includes("+ ") ? 10 : 8, 15),
  ),
  phone([2, 3, 4, 5], sticky()`${STARTS}(?=(?:00|011) ?[1-9]\d{0,2}[ -])${DIALLED}`, (value) =>
    hasDigits(value, 12, 17),
  ),
  // North American. Three numbers in a row are common in tables, so the form with spaces must be one that can be dialled.
  phone([3], sticky("i")`(?<=((?:\b1[ -]?)?\())\d{3}\)[ .-]?\d{3}[ .-]?\d{4}${EXTENSION}${ENDS}`),
  phone(
    [1, 3],
    sticky(
      "i",
    )`${STARTS}(?:1[ .-])?(?:\d{3}[-/ ]\d{3}-|\d{3}\.\d{3}\.|(?<!\d )[2-9]\d\d [2-9]\d\d (?!\d{4} \d))\d{4}${EXTENSION}${ENDS}`,
  ),
  // National, with a trunk prefix of 0.
  phone(
    range(2, 5),
    sticky()`(?:(?<=(\())0[1-9]\d{0,3}\) ?|${STARTS}(?<!\d )0[1-9]\d{0,3}[ -])(?:\d{3,4}[ -]\d{3,4}|\d{6,8})${ENDS}`,
    (value) => hasDigits(value, 10, 11),
  ),
  phone([2], sticky()`${STARTS}(?<!\d )0[1-9](?:(?: \d\d){4}(?! \d\d\b)|(?:\.\d\d){4}(?!\.\d))${ENDS}`),
];
