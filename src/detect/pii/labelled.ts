import { digitsOf } from "./checksums.js";
import { CONFIDENCE, type Hit } from "./classes.js";
import { type Label, type LabelKind, labelBefore } from "./labels.js";
import { DIALLED, hasDigits } from "./rules/phones.js";
import { ENDS, endOf, holdsAt, isMeasure, prefixLength, sticky } from "./rules/shape-rule.js";
import type { Field } from "./structure/fields.js";

interface ValueRule {
  pattern: RegExp;
  isValid(value: string, certain: boolean): boolean;
}

const PART = String.raw`[\dA-Za-z]{1,64}(?:(?:[-_]|[./](?=\d))[\dA-Za-z]{1,64}){0,8}`;
const NOT_A_MEASURE = String.raw`(?![\dA-Za-z%]|[-./:,]\d{1,3}\b| (?:mg|ml|mcg|kg|days?|years?|y/?o)\b)`;
// Spaces join only the short groups that people write codes in: "123 45 6789", "ABC 1234", "AB12 CDE".
const SPACED = String.raw`[\dA-Z]{1,5}(?: (?:[A-Z]{0,3}\d[\dA-Z]{1,8}|[A-Z]{4}(?= \d))${NOT_A_MEASURE}){1,7}(?:(?<=\d{5}) \d(?= [A-Z]|[.,;]?$|[.,;]?\n))?`;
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

/** Of the US, the UK or Canada. */
export const POSTCODE = String.raw`\d{5}(?:[- ]?\d{4})?|[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}|[A-Z]\d[A-Z] ?\d[A-Z]\d`;

const VALUES: Partial<Record<LabelKind, ValueRule>> = {
  ssn: {
    pattern: sticky()`\d{3}[ -]\d{3}[ -]\d{3}(?!\d)|(?:(?:\d\d\d?|[Xx*]{3})[ .-]?(?:\d\d|[Xx*]{2})[ .-]?)?\d{4}(?!\d)`,
    isValid: (value) => !/^(?:19|20)\d\d$/.test(value),
  },
  card: {
    pattern: CODE,
    isValid: (value, certain) => (certain ? /^(?:\d{4}|\d{12,19})$/ : /^\d{12,19}$/).test(digitsOf(value)),
  },
  vehicle: code(3, 1, PLATE),
  phone: dialled,
  fax: dialled,
  zip: {
    pattern: sticky("i")`(?:${POSTCODE})${ENDS}`,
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
  if (value === undefined || !isValid(value, certain) || isMeasure(value, text, pattern.lastIndex)) return undefined;
  const name = kind === "birth" || kind === "age" ? "date" : kind;
  return { name, start, end: start + value.length, confidence: CONFIDENCE.label };
}

const SPACED_PREFIX = /(?<=\b([A-Z]{1,4} ))/y;
const PLACEHOLDER = /(?<=\[[A-Z_]{2,20}_)\d+\]/y;
const DICOM_TAG = /(?<=\()\w{4}, ?\w{4}\)/y;
const LIST_GAP = /["']?(?:\s{0,2}(?:,|;|\/|,? and|,? or)\s{0,60}|\r?\n(?: {0,20}- )?)["']?/y;
const LONGEST_GAP = 70;
const LONGEST_ROW = 2_000;

/**
 * Reads a value under its column's header, after a label, or further on in a labelled list. Call it in order
 * of position, with the start of a word and its first digit. A value may start at either: `MRN: AB-1234`, `MRN-1234`.
 */
export function labelledReader(text: string, cells: readonly Field[]) {
  let nextCell = 0;
  let previous: { label: Label; hit: Hit } | undefined;

  // A table's last header stands right before its first cell, and is no label for it.
  const headsLaterCell = (start: number) => {
    const cell = cells[nextCell];
    if (!cell || cell.start < start || cell.end - start > LONGEST_ROW) return false;
    return !text.slice(start, cell.start).includes("\n") && /\d/.test(text.slice(cell.start, cell.end));
  };

  const afterLabel = (start: number) => {
    const label = labelBefore(text, start);
    if (label?.onEarlierLine && headsLaterCell(start)) return undefined;
    // A dump ends each line with the tag's name, which is no label for the next line's tag.
    if (label?.onEarlierLine && holdsAt(DICOM_TAG, text, start)) return undefined;
    const hit = label && labelledValue(text, start, label);
    if (hit) previous = { label, hit };
    return hit;
  };

  const inList = (start: number) => {
    if (!previous || start - previous.hit.end > LONGEST_GAP) return undefined;
    const hit = endOf(LIST_GAP, text, previous.hit.end) === start && labelledValue(text, start, previous.label);
    if (!hit || Math.abs(hit.end - hit.start - (previous.hit.end - previous.hit.start)) > 1) return undefined;
    previous.hit = hit;
    return hit;
  };

  return (start: number, digit: number, hasShape: boolean): Hit | undefined => {
    if (text[digit - 1] === "_" && endOf(PLACEHOLDER, text, digit) > 0) return undefined;
    while ((cells[nextCell]?.end ?? Number.POSITIVE_INFINITY) <= digit) nextCell++;
    const cell = cells[nextCell];
    const spaced = text[digit - 1] === " " ? digit - prefixLength(SPACED_PREFIX, text, digit) : start;
    if (cell && cell.start <= digit) {
      const hit = labelledValue(text, spaced, cell.label) ?? labelledValue(text, digit, cell.label);
      if (hit) return hit;
    }
    return (
      afterLabel(start) ??
      (start < digit ? afterLabel(digit) : undefined) ??
      (spaced < start ? afterLabel(spaced) : undefined) ??
      (hasShape ? undefined : inList(start))
    );
  };
}
