import { CONFIDENCE, type Hit } from "./hit.js";
import { MONTH } from "./rules/dates.js";

const UNIT = "first|second|third|fourth|fifth|sixth|seventh|eighth|ninth";
const DAY = `(?:(?:twenty|thirty)[- ](?:${UNIT})|${UNIT}|tenth|eleventh|twelfth|(?:thir|four|fif|six|seven|eigh|nine)teenth|twentieth|thirtieth)`;
const YEAR = String.raw`(?:,? (?:19|20)\d\d\b)?`;

// Initials first: one character class is much quicker to search for than twelve words.
const MONTHS = /[JFMASOND](?:anuary|ebruary|arch|pril|ay|une|uly|ugust|eptember|ctober|ovember|ecember)\b(?! \d)/g;
const MONTH_NAME = new RegExp(`^${MONTH}$`, "i");
const BEFORE_MONTH = new RegExp(String.raw`(?<=\b(${DAY} of |(?:last|next|this past) ))`, "iy");
const AFTER_MONTH = new RegExp(`(?: (?:the )?${DAY}\\b)?${YEAR}`, "iy");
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
