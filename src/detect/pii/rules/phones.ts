import { digitsOf } from "../checksums.js";
import { CONFIDENCE } from "../classes.js";
import { range, type ShapeRule, STARTS, sticky } from "./shape-rule.js";

const EXTENSION = String.raw`(?: ?(?:x|ext\.?|extension) ?\d{1,6})?`;
const ENDS = String.raw`(?![\dA-Za-z]|-\d)`;

/** Groups of digits, some perhaps in brackets. Each repeat starts with a separator, so it cannot backtrack far. */
export const DIALLED = String.raw`\d{1,15}(?:(?:[ ./-]| ?\(|\)[ -]?| - )\d{1,12}){0,7}(?!\d)${EXTENSION}`;

export function hasDigits(value: string, min: number, max: number): boolean {
  const { length } = digitsOf(value.replace(/\(0\)|[ex].*/gi, ""));
  return length >= min && length <= max && !/^\+?\d+\.\d{1,2}$|^\+?\d{1,3}\.\d{1,8}$/.test(value);
}

const RULES: readonly Omit<ShapeRule, "name" | "confidence">[] = [
  {
    // +44 20 7946 0958. No country code starts with 0.
    firstRun: range(1, 15),
    pattern: sticky("i")`(?<=(?<![\d+]|\de)(\((?=\+\d{1,3}\)[ -]?\d)\+|\+ ?))(?!0)${DIALLED}`,
    isValid: (value) => hasDigits(value, /^\D*1/.test(value) ? 11 : value.includes("+ ") ? 10 : 8, 15),
  },
  {
    // 0044 20 7946 0958
    firstRun: range(2, 5),
    followedBy: " -",
    pattern: sticky()`${STARTS}(?<!\d )(?=(?:00|011) ?[1-9]\d{0,2}[ -])${DIALLED}`,
    isValid: (value) => hasDigits(value, 12, 17),
  },
  {
    // (312) 555-0142
    firstRun: [3],
    followedBy: ")",
    pattern: sticky("i")`(?<=((?:\b1[ -]?)?\())\d{3}\)[ .-]?\d{3}[ .-]?\d{4}${EXTENSION}${ENDS}`,
  },
  {
    // 312-555-0142. Three numbers in a row are common in tables, so the form with spaces must be one that can be dialled.
    firstRun: [1, 3],
    followedBy: " ./-",
    pattern: sticky(
      "i",
    )`${STARTS}(?:1[ .-])?(?:\d{3}[-/ ]\d{3}-|(?<![#\w-])[2-9]\d\d-[2-9]\d\d|\d{3}\.\d{3}\.|(?<!\d )[2-9]\d\d [2-9]\d\d (?!\d{4} \d))\d{4}${EXTENSION}${ENDS}`,
  },
  {
    // 020 7946 0958: a national number, with a trunk prefix of 0.
    firstRun: range(2, 5),
    followedBy: " -)",
    pattern: sticky()`(?:(?<=(\())0[1-9]\d{0,3}\) ?|${STARTS}(?<!\d )0[1-9]\d{0,3}[ -])(?:\d{3,4}[ -]\d{3,4}|\d{6,8})${ENDS}`,
    isValid: (value) => hasDigits(value, 10, 11),
  },
  {
    // 06 39 98 12 34
    firstRun: [2],
    followedBy: " .",
    pattern: sticky()`${STARTS}(?<!\d )0[1-9](?:(?: \d\d){4}(?! \d\d\b)|(?:\.\d\d){4}(?!\.\d))${ENDS}`,
  },
];

export const PHONE_RULES = RULES.map((rule): ShapeRule => ({ ...rule, name: "phone", confidence: CONFIDENCE.shape }));
