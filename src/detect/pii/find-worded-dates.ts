import { CONFIDENCE, type Hit } from "./hit.js";

const UNIT = "first|second|third|fourth|fifth|sixth|seventh|eighth|ninth";
const DAY = `(?:(?:twenty|thirty)[- ](?:${UNIT})|${UNIT}|tenth|eleventh|twelfth|(?:thir|four|fif|six|seven|eigh|nine)teenth|twentieth|thirtieth)`;
const YEAR = String.raw`(?:,? (?:19|20)\d\d\b)?`;

const WORDS = /January|February|March|April|May|June|July|August|September|October|November|December|inety/g;
const BEFORE_MONTH = new RegExp(String.raw`(?<=\b(${DAY} of |(?:last|next|this past) ))`, "iy");
const AFTER_MONTH = new RegExp(String.raw`(?: (?:the )?${DAY}\b)?${YEAR}(?![a-z])`, "iy");
const NINETIES =
  /(?<=\b(aged? )?ninety)(?:[- ](?:one|two|three|four|five|six|seven|eight|nine))?\b(?=([- ]years?[- ](?:old|of age))?)/iy;

/** Dates and ages that are written with no digit: "the fifth of March", "last July", "ninety-two years old". */
export function findWordedDates(text: string, hits: Hit[]): void {
  const add = (start: number, end: number) => hits.push({ name: "date", start, end, confidence: CONFIDENCE.shape });
  WORDS.lastIndex = 0;
  for (let word = WORDS.exec(text); word; word = WORDS.exec(text)) {
    const end = WORDS.lastIndex;
    if (word[0] === "inety") {
      NINETIES.lastIndex = end;
      const [, aged, old] = NINETIES.exec(text) ?? [];
      if (aged ?? old) add(word.index - 1, NINETIES.lastIndex);
    } else if (!/\d/.test(text.charAt(end + 1))) {
      BEFORE_MONTH.lastIndex = word.index;
      AFTER_MONTH.lastIndex = end;
      const before = BEFORE_MONTH.exec(text)?.[1] ?? "";
      const after = AFTER_MONTH.exec(text)?.[0];
      if (after !== undefined && (before || /[a-z]/i.test(after))) add(word.index - before.length, end + after.length);
    }
  }
}
