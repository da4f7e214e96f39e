import { digitsOf } from "./checksums.js";
import { CONFIDENCE, type Hit } from "./hit.js";
import type { Label } from "./label-before.js";
import type { LabelKind } from "./rules/labels.js";
import { DIALLED, hasDigits } from "./rules/phones.js";
import { ENDS, sticky } from "./rules/shape-rule.js";

interface ValueRule {
  pattern: RegExp;
  isValid(value: string, certain: boolean): boolean;
}

const PART = String.raw`[\dA-Za-z]{1,64}(?:(?:[-_]|[./](?=\d))[\dA-Za-z]{1,64}){0,8}`;
const NOT_A_MEASURE = String.raw`(?![\dA-Za-z%]|[-./:,]\d{1,3}\b| (?:mg|ml|mcg|kg|days?|years?|y/?o)\b)`;
// Spaces join only the short groups that people write codes in: "123 45 6789", "ABC 1234", "AB12 CDE".
const SPACED = String.raw`[\dA-Z]{1,5}(?: (?:[A-Z]{0,3}\d[\dA-Z]{1,8}|[A-Z]{4}(?= \d))${NOT_A_MEASURE}){1,7}`;
const CODE = sticky()`(?:[A-Z]{1,4} (?=\d{3}[\d-]*[-.]))${PART}|${SPACED}|${PART}`;
const PLATE = sticky()`[A-Z\d]{2,4} [A-Z]{3}\b|${CODE.source}`;
const NO_CODE =
  /^\d+\.\d{1,2}$|^(?:19|20)\d\d-(?:\d\d){1,2}$|^\d+-?(?:st|nd|rd|th|[a-z]{4,})$|^\d+(?:[kmg]b|mg|ms|px|bit)$/;

const code = (minDigits: number, minCertainDigits: number, pattern = CODE): ValueRule => ({
  pattern,
  isValid(value, certain) {
    const digits = digitsOf(value).length;
    if (NO_CODE.test(value)) return false;
    if (certain) return digits >= minCertainDigits && value.length >= 4;
    return digits >= minDigits && (digits < value.length || (digits > 5 && !value.endsWith("000")));
  },
});

const dialled: ValueRule = {
  pattern: sticky("i")`\(?\+?${DIALLED}`,
  isValid: (value, certain) => hasDigits(value, certain || /^\d{3}-\d{4}$/.test(value) ? 7 : 10, 15),
};

const COMPACT_DATE = String.raw`(?:19|20)\d\d(?:-?[01]\d(?:[0-3]\d(?:\d{4}|\d{6})?)?| \d\d \d\d)|[0-3]\d[0-3]\d(?:19|20)\d\d|[0-3]?\d[./ ][0-3]?\d[./ ](?:\d\d){1,2}`;

const VALUES: Partial<Record<LabelKind, ValueRule>> = {
  ssn: {
    pattern: sticky()`(?:(?:\d\d\d?|[Xx*]{3})[ .-]?(?:\d\d|[Xx*]{2})[ .-]?)?\d{4}(?!\d)`,
    isValid: (value) => !/^(?:19|20)\d\d$/.test(value),
  },
  card: { pattern: CODE, isValid: (value) => /^(?:\d{4}|\d{12,19})$/.test(digitsOf(value)) },
  vehicle: code(3, 1, PLATE),
  phone: dialled,
  fax: dialled,
  zip: {
    pattern: sticky()`(?:\d{5}(?:[- ]?\d{4})?|[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}|[A-Z]\d[A-Z] ?\d[A-Z]\d)${ENDS}`,
    isValid: () => true,
  },
  date: { pattern: sticky()`(?:${COMPACT_DATE}|[01]?\d/[0-3]?\d)(?![\w/]|[-.]\d)`, isValid: () => true },
  birth: {
    pattern: sticky()`(?:${COMPACT_DATE}|[01]?\d/[0-3]?\d|19\d\d|\d{6,13})(?![\w/]|[-.]\d)`,
    // A year of birth identifies once it implies an age over 89.
    isValid: (value) => !/^\d{4}$/.test(value) || new Date().getUTCFullYear() - Number(value) > 89,
  },
  age: {
    pattern: sticky(
      "i",
    )`(?<!(?:max|min)[-_ ]?age\W{1,4})(?:9\d|1[01]\d)(?:\.\d)?(?![\w%]|\.\d| (?:sec|min|hour|day|week|month))`,
    isValid: () => true,
  },
};
const ANY_CODE = code(5, 2);

/** The value at `start`, if it has the form that its label calls for. */
export function labelledValue(text: string, start: number, { kind, certain }: Label): Hit | undefined {
  const { pattern, isValid } = VALUES[kind] ?? ANY_CODE;
  pattern.lastIndex = start;
  const value = pattern.exec(text)?.[0];
  if (value === undefined || !isValid(value, certain)) return undefined;
  const name = kind === "birth" || kind === "age" ? "date" : kind;
  return { name, start, end: start + value.length, confidence: CONFIDENCE.label };
}
