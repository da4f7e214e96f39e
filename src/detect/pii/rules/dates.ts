import { CONFIDENCE } from "../hit.js";
import { ENDS, range, type ShapeRule, STARTS, sticky } from "./shape-rule.js";

export const MONTH =
  "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t(?:ember)?)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)";
const DAY = String.raw`(?:3[01]|[12]\d|0?[1-9])`;
const ORDINAL_DAY = `${DAY}(?:st|nd|rd|th)?`;
const MONTH_NUMBER = "(?:1[0-2]|0?[1-9])";
const YEAR = String.raw`(?:19|20)\d\d`;
const GAP = String.raw`\s{1,3}`;
const THEN_YEAR = String.raw`(?:(?:,\s{0,3}|${GAP}(?:of )?)(?:${YEAR}|['’]\d\d)(?!\d))`;
const DAY_RANGE = `${ORDINAL_DAY}(?: ?- ?${ORDINAL_DAY})?`;
const TIME = String.raw`(?:T\d\d:?\d\d(?::?\d\d(?:\.\d{1,9})?)?(?:Z|[+-]\d\d:?\d\d)?)`;
const DAY_AND_MONTH = (separator: string) => `(?:${MONTH_NUMBER}${separator}${DAY}|${DAY}${separator}${MONTH_NUMBER})`;

/** "Up to 5 may apply" holds no date. In lower case, these need both a day and a year. */
const isNoVerb = (value: string) => !/\b(?:may|march|mar|dec)\b/.test(value) || /\d\D+\d|\d[a-z]{2}\b/.test(value);

const date = (firstRun: number[], pattern: RegExp, isValid?: (value: string) => boolean): ShapeRule => ({
  name: "date",
  firstRun,
  pattern,
  isValid,
  confidence: CONFIDENCE.shape,
});

/** A year alone is no identifier under Safe Harbor, and neither is an age under 90. */
export const DATE_RULES: readonly ShapeRule[] = [
  date(
    [1, 2, 4],
    sticky(
      "i",
    )`(?<=(?<![a-z])(${MONTH}(?:\.?${GAP}(?:the |of )?|\.|, (?=\d{4}))))(?:${YEAR}|${DAY_RANGE}${THEN_YEAR}?)(?![\da-z%]|[.,:]\d)`,
    isNoVerb,
  ),
  date([1, 2, 4], sticky("i")`(?<=(?<![a-z])(${MONTH}(?:[-/]| ['’])))(?:${DAY}[-/])?(?:\d\d){1,2}(?![\da-z])`),
  date(
    [1, 2],
    sticky(
      "i",
    )`(?<![\da-z]|\d[.:])${DAY_RANGE}\.?${GAP}(?:(?:day )?of )?${MONTH}(?![a-z])(?:\.?${THEN_YEAR}| \d\d(?![\w:]))?`,
    isNoVerb,
  ),
  date([1, 2], sticky("i")`(?<![\da-z])${DAY}[-/]?${MONTH}[-/]?(?:\d\d){1,2}(?![\da-z])`),
  date([4], sticky()`(?<!\d\.)${YEAR}(?:-${MONTH_NUMBER}-${DAY}|/${MONTH_NUMBER}/${DAY})(?!\d)${TIME}?`),
  date([4], sticky("i")`${STARTS}${YEAR}(?:\.(?:0\d|1[0-2])\.[0-3]\d|[- ]${MONTH}[- ]${DAY})${ENDS}`),
  date([4], sticky()`${YEAR}[年년] ?${MONTH_NUMBER}[月월](?: ?${DAY}[日일])?`),
  date([8], sticky()`${STARTS}${YEAR}(?:0\d|1[0-2])[0-3]\d${TIME}`),
  date([1, 2], sticky()`(?<![A-Za-z]/|\d[./])${DAY_AND_MONTH("/")}/(?:${YEAR}|\d\d)(?!\d|/\d)`),
  date([1, 2], sticky()`${STARTS}${DAY_AND_MONTH("-")}-(?:${YEAR}|\d\d)${ENDS}`),
  date([1, 2], sticky()`${STARTS}${DAY_AND_MONTH("\\.")}\.${YEAR}${ENDS}`),
  date([1, 2], sticky()`(?<![\w./])${MONTH_NUMBER}/(?!2000|2048)${YEAR}(?![\w/])`),
  // Without a year, only the word before tells a date from a fraction or a score.
  date(
    [1, 2],
    sticky(
      "i",
    )`(?=\d\d?/)(?<=\b(?:on|since|until|dated|admitted|discharged|seen) )(?![13]/[234]\b)${DAY_AND_MONTH("/")}(?![\w/]| of\b)`,
  ),
  date(
    range(2, 3),
    sticky(
      "i",
    )`${STARTS}(?:9\d|1[01]\d)(?=[- ]?(?:(?:years?|yrs?\.?)[- ](?:old|of age)|y[./]?o[mf]?\b)|(?:st|nd|rd|th) birthday)`,
  ),
];
