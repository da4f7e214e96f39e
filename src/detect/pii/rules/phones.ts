import { digitsOf } from "../checksums.js";
import { CONFIDENCE } from "../classes.js";
import { holdsAt, range, type ShapeRule, STARTS, sticky } from "./shape-rule.js";

const EXTENSION = String.raw`(?: ?(?:x|ext\.?|extension) ?\d{1,6})?`;
const ENDS = String.raw`(?![\dA-Za-z]|-\d)`;

/** Groups of digits, some perhaps in brackets. Each repeat starts with a separator, so it cannot backtrack far. */
export const DIALLED = String.raw`\d{1,15}(?:(?:[ ./-]| ?\(|\)[ -]?| - )\d{1,12}){0,7}(?!\d)${EXTENSION}`;

export function hasDigits(value: string, min: number, max: number): boolean {
  const { length } = digitsOf(value.replace(/\(0\)|[ex].*/gi, ""));
  return length >= min && length <= max && !/^\+?\d+\.\d{1,2}$|^\+?\d{1,3}\.\d{1,8}$/.test(value);
}

const PHONE_WORDS = "phones?|cell|mobile|landline|tel|pager|voicemail|callback";
const ASKS_TO_CALL = sticky(
  "i",
)`(?<=\b(?:${PHONE_WORDS}|(?:call|reach|text|ring|dial|page|contact)(?:s|ed|ing)?|try|(?:my|her|his|their|new|best|home|work|the|our) (?:number|line|#)|(?:me|her|him|us|them) (?:at|on))\b[^\n.!?\d]{0,40})`;
const NAMES_PHONE = sticky(
  "i",
)` ?[(,-]? ?(?:is |that'?s )?(?:my |her |his |the )?(?:${PHONE_WORDS}|home|work|office|fax|(?:best |new )?number|[chwm]\))(?![a-z])`;

const AFTER_CODE_WORD = sticky(
  "i",
)`(?<=(?:\b(?:lot|part|item|model|code|order|invoice|ref|sku|no|cat|form|pages?|pp|rule|docket)\b|#)[.: ]{0,3})`;

/** `555-0188` cannot be a range of values, as it would end below 1,000. */
function isNoRange(value: string, text: string, start: number): boolean {
  return (
    /^\d{3}-0/.test(value) &&
    !holdsAt(AFTER_CODE_WORD, text, start) &&
    !/\w-$/.test(text.slice(Math.max(0, start - 2), start))
  );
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
    // call me on 867-4120; 3128674120 (cell). Without such words, these are ranges and order numbers.
    firstRun: [3, 10, 11],
    pattern: sticky()`${STARTS}(?:[2-9]\d\d[ .-]\d{4}|1?[2-9]\d\d ?[2-9]\d{6}|0\d{9,10})${ENDS}`,
    isValid: (value, text, start) =>
      holdsAt(ASKS_TO_CALL, text, start) ||
      holdsAt(NAMES_PHONE, text, start + value.length) ||
      isNoRange(value, text, start),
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
