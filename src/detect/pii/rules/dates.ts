import { CONFIDENCE, type Hit } from "../classes.js";
import { ENDS, type ShapeRule, STARTS, sticky } from "./shape-rule.js";

const MONTH =
  "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t(?:ember)?)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)";
const WEEKDAY = "(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|mon|tues?|wed|thu(?:rs)?|fri)[.,]?";
const DAY = String.raw`(?:3[01]|[12]\d|0?[1-9])`;
const ORDINAL_DAY = `${DAY}(?:st|nd|rd|th)?`;
const DAY_RANGE = `${ORDINAL_DAY}(?: ?- ?${ORDINAL_DAY})?`;
const MONTH_NUMBER = "(?:1[0-2]|0?[1-9])";
const YEAR = String.raw`(?:18|19|20)\d\d`;
const GAP = String.raw`\s{1,3}`;
const THEN_YEAR = String.raw`(?:(?:,\s{0,3}|${GAP}(?:of )?)(?:${YEAR}|['’]\d\d)(?!\d))`;
const TIME = String.raw`(?:T\d\d:?\d\d(?::?\d\d(?:\.\d{1,9})?)?(?:Z|[+-]\d\d:?\d\d)?)`;
const eitherOrder = (separator: string) => `(?:${MONTH_NUMBER}${separator}${DAY}|${DAY}${separator}${MONTH_NUMBER})`;

/** "Up to 5 may apply" holds no date. In lower case, "may", "march" and "dec" need a year or an ordinal. */
const isNoVerb = (value: string) => /[A-Z]|\b(?!may|mar|dec|day)[a-z]{3}|december|\d[a-z]{2}\b|\d\D+\d\d/.test(value);

const RULES: readonly Omit<ShapeRule, "name" | "confidence">[] = [
  {
    // April 12, 2023; Apr. 12th '23; April 2023
    firstRun: [1, 2, 4],
    pattern: sticky(
      "i",
    )`(?<=(?<![a-z])(${MONTH}(?:\.?${GAP}(?:the |of )?|\.|, (?=\d{4}))))(?:${YEAR}|${DAY_RANGE}${THEN_YEAR}?)(?![\da-z%]|[.:]\d|,\d{3}\b)`,
    isValid: isNoVerb,
  },
  {
    // Apr-12-2023; Apr '23
    firstRun: [1, 2, 4],
    pattern: sticky("i")`(?<=(?<![a-z])(${MONTH}(?:[-/]| ['’])))(?:${DAY}[-/])?(?:\d\d){1,2}(?![\da-z])`,
  },
  {
    // 12 April 2023; 12th of April
    firstRun: [1, 2],
    pattern: sticky(
      "i",
    )`(?<![\da-z]|\d[.:])${DAY_RANGE}(?:\.(?= \w{3,9} \d{4}))?${GAP}(?:(?:day )?of )?${MONTH}(?![a-z])(?:\.?${THEN_YEAR}| \d\d(?![\w:]))?`,
    isValid: isNoVerb,
  },
  {
    // 12-Apr-2023; 12APR23
    firstRun: [1, 2],
    followedBy: "-/JFMASONDjfmasond",
    pattern: sticky("i")`(?<![\da-z])${DAY}[-/]?${MONTH}[-/]?(?:\d\d){1,2}(?![\da-z])`,
  },
  {
    // 2023-04-12T08:15:00Z; 2023/4/12
    firstRun: [4],
    followedBy: "-/",
    pattern: sticky()`(?<!\d\.)${YEAR}(?:-${MONTH_NUMBER}-${DAY}|/${MONTH_NUMBER}/${DAY})(?!\d)${TIME}?`,
  },
  {
    // 2023.04.12; 2023 Apr 12
    firstRun: [4],
    followedBy: ".- ",
    pattern: sticky("i")`${STARTS}${YEAR}(?:\.(?:0\d|1[0-2])\.[0-3]\d|[- ]${MONTH}[- ]${DAY})${ENDS}`,
  },
  { firstRun: [4], followedBy: "年년", pattern: sticky()`${YEAR}[年년] ?${MONTH_NUMBER}[月월](?: ?${DAY}[日일])?` },
  {
    // 20230412, and HL7's 20230412081500
    firstRun: [8, 12, 14],
    pattern: sticky()`${STARTS}(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])(?:${TIME}|(?:[0-2]\d(?:[0-5]\d){1,2})?${ENDS})`,
  },
  {
    // 4/12/23; 04/2023
    firstRun: [1, 2],
    followedBy: "/",
    pattern: sticky()`(?<![A-Za-z]/|\d[./])${eitherOrder("/")}/(?:${YEAR}|\d\d)(?!\d|/\d)|(?<![\w./])${MONTH_NUMBER}/(?!2000|2048)${YEAR}(?![\w/])`,
  },
  {
    // on 4/12. Without a year, only the word before tells a date from a fraction or a score.
    firstRun: [1, 2],
    followedBy: "/",
    pattern: sticky(
      "i",
    )`(?<=\b(?:on|since|until|dated|admitted|discharged|seen|${WEEKDAY}) )(?![13]/[234]\b)${eitherOrder("/")}(?![\w/]| of\b)`,
  },
  {
    // 04-12-2023; 12.04.2023
    firstRun: [1, 2],
    followedBy: "-.",
    pattern: sticky()`${STARTS}(?:${eitherOrder("-")}-(?:${YEAR}|\d\d)|${eitherOrder("\\.")}\.${YEAR})${ENDS}`,
  },
  {
    // 92-year-old; 92 y/o
    firstRun: [2, 3],
    pattern: sticky(
      "i",
    )`${STARTS}(?:9\d|1[01]\d)(?=[- ]?(?:(?:years?|yrs?\.?)[- ](?:old|of age)|y[./]?o[mf]?\b)|(?:st|nd|rd|th) birthday)`,
  },
];

/** A year alone is no identifier under Safe Harbor, and neither is an age under 90. */
export const DATE_RULES = RULES.map((rule): ShapeRule => ({ ...rule, name: "date", confidence: CONFIDENCE.shape }));

const UNIT = "first|second|third|fourth|fifth|sixth|seventh|eighth|ninth";
const WORDED_DAY = `(?:(?:twenty|thirty)[- ](?:${UNIT})|${UNIT}|tenth|eleventh|twelfth|(?:thir|four|fif|six|seven|eigh|nine)teenth|twentieth|thirtieth)`;
const ANY_YEAR = String.raw`(?:,? (?:19|20)\d\d\b)?`;

// Initials first: one character class is much quicker to search for than twelve words.
const MONTHS = /[JFMASOND](?:anuary|ebruary|arch|pril|ay|une|uly|ugust|eptember|ctober|ovember|ecember)\b(?! \d)/g;
const MONTH_NAME = new RegExp(`^${MONTH}$`, "i");
const BEFORE_MONTH = new RegExp(String.raw`(?<=\b(${WORDED_DAY} of |(?:last|next|this past) ))`, "iy");
const AFTER_MONTH = new RegExp(`(?: (?:the )?${WORDED_DAY}\\b)?${ANY_YEAR}`, "iy");
const NINETY = String.raw`ninety(?:[- ](?:one|two|three|four|five|six|seven|eight|nine))?\b`;
const AGE = new RegExp(String.raw`(?<=\baged? )${NINETY}|\b${NINETY}(?=[- ]years?[- ](?:old|of age))`, "gi");

/** Dates and ages that are written with no digit: "the fifth of March", "last July", "ninety-two years old". */
export function findWordedDates(text: string, hits: Hit[]): void {
  const add = (start: number, end: number) => hits.push({ name: "date", start, end, confidence: CONFIDENCE.shape });
  MONTHS.lastIndex = 0;
  for (let month = MONTHS.exec(text); month; month = MONTHS.exec(text)) {
    if (!MONTH_NAME.test(month[0])) continue;
    BEFORE_MONTH.lastIndex = month.index;
    AFTER_MONTH.lastIndex = MONTHS.lastIndex;
    const before = BEFORE_MONTH.exec(text)?.[1] ?? "";
    const after = AFTER_MONTH.exec(text)?.[0] ?? "";
    if (before || /[a-z]/i.test(after)) add(month.index - before.length, MONTHS.lastIndex + after.length);
  }
  if (text.includes("inety")) for (const { 0: age, index } of text.matchAll(AGE)) add(index, index + age.length);
}
