import { CONFIDENCE, type Hit } from "../classes.js";
import { ENDS, holdsAt, type ShapeRule, STARTS, sticky } from "./shape-rule.js";

export const MONTH =
  "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t(?:ember)?)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)";
export const WEEKDAY = "(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|mon|tues?|wed|thu(?:rs)?|fri)[.,]?";
const DAY = String.raw`(?:3[01]|[12]\d|0?[1-9])`;
const ORDINAL_DAY = `${DAY}(?:st|nd|rd|th)?`;
const DAY_RANGE = `${ORDINAL_DAY}(?: ?- ?${ORDINAL_DAY})?`;
const MONTH_NUMBER = "(?:1[0-2]|0?[1-9])";
const YEAR = String.raw`(?:18|19|20)\d\d`;
const COMPACT_DAY = String.raw`(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])`;
const GAP = String.raw`\s{1,3}`;
const THEN_YEAR = String.raw`(?:(?:,\s{0,3}|${GAP}(?:of )?)(?:${YEAR}|['’]\d\d)(?!\d))`;
const TIME = String.raw`(?:T\d\d:?\d\d(?::?\d\d(?:\.\d{1,9})?)?(?:Z|[+-]\d\d:?\d\d)?)`;
const eitherOrder = (separator: string) => `(?:${MONTH_NUMBER}${separator}${DAY}|${DAY}${separator}${MONTH_NUMBER})`;

/** "Up to 5 may apply" holds no date. In lower case, "may", "march" and "dec" need a year or an ordinal. */
const isNoVerb = (value: string) => /[A-Z]|\b(?!may|mar|dec|day)[a-z]{3}|december|\d[a-z]{2}\b|\d\D+\d\d/.test(value);

export const SCORED =
  "apgars?|score[sd]?|scoring|pain|gcs|moca|mmse|slums|phq|gad|nihss|strength|power|grade|murmur|[bc]i?pap|ps|peep|settings|vision|va|bp|h&h|[a-z]{1,4}/[a-z]{1,4}(?<!f/u|d/c|s/p|c/s|d/w)|braden|tinetti|epworth|berg|bims|audit|am-pac|bpp|katz|mini-cog|beighton|allred|iop|mitoses|cycle|fraction|suboxone|naloxone|zubsolv|junel|loestrin|symbyax|ratio|dose[sd]?|dosing|titrat[a-z]{1,4}|taper|rated?|rates|rating|page|step";
const AFTER_SCORE = sticky(
  "i",
)`(?<=\b(?:${SCORED})\b(?:-[\dc])?(?:[ :=]{1,3}(?:of|was|is|were|at|to|from|now|and|about|level|scale|today|\d\d?/\d{1,3},?|[a-z]{3,8}ed)){0,4}[ :=(]{1,3})`;
/** Combination pills are written as a brand, or its ingredients, and two or three strengths. */
const STRENGTHS = /^(?:5|10|20|40)\/(?:5|10|20)(?:\/(?:10|12|20|25|40))?$/;
const AFTER_BRAND = sticky()`(?<=\b(?!Seen|Date|Visit|Since|From|Until|Born|Admitted|Discharged|Signed|Dated|Labs|Due|Next|Last)[A-Z][a-z]{3,14}(?: [A-Z]{2,3})? |[/-][a-z]{2,12}(?:pril|sartan|statin) )`;
const DATE_CUES = `on|since|until|till?|thru|through|dated?|admit(?:ted)?|discharged?|d/c|seen|rtc|lmp|ed[cd]|do[abis]|f/u|follow[- ]?up|appt|appointment|visit|due|born|birthday|as of|starting|effective|(?:re)?scheduled(?: for)?|surgery|labs|drawn|collected|signed|onset|given|placed|done|${WEEKDAY}`;
export const AFTER_DATE_CUE = sticky("i")`(?<=\b(?:${DATE_CUES})(?: is| was)?[.:]? )`;
const AFTER_WEAK_CUE = sticky(
  "i",
)`(?<=(?:\b(?:by|from|for|to|and|of|last|next|before|after|around|back|done|[a-z]{3,12}ed)|^|\d/\d\d? ?-|\() ?)`;
/** A card's expiry is a month and a year that belong to no person. */
const AFTER_CARD = sticky()`(?<=(?:\d{4} \d{4}|\d{12}|\[CARD\]) )`;
const BEFORE_TIME = sticky("i")`,? (?:at |@ ?)?(?:\d\d?(?::\d\d)? ?[ap]m|\d\d?:\d\d|[012]\d[0-5]\d\b)`;
const BEFORE_COUNTED = sticky()` (?:of|[a-z]{3,12}s|lymph|LNs?|HPF|hpf|tb?sp|needle|pain|strength|murmur|systolic|positive|correct)\b`;

export function isNoScore(value: string, text: string, start: number): boolean {
  if (/\d{4}/.test(value)) return true;
  return !holdsAt(AFTER_SCORE, text, start) && !(STRENGTHS.test(value) && holdsAt(AFTER_BRAND, text, start));
}

/** Without a year, only what stands around it tells a date from a fraction, a score or a dose. The rounder it is, the more that takes. */
function isMonthAndDay(value: string, text: string, start: number): boolean {
  const end = start + value.length;
  if (/^(?:[13]\/[234]|2\/[23]|24\/7)$/.test(value) || !isNoScore(value, text, start)) return false;
  if (holdsAt(AFTER_CARD, text, start)) return false;
  if (/^0|\/0/.test(value) || holdsAt(BEFORE_TIME, text, end)) return true;
  if (holdsAt(AFTER_DATE_CUE, text, start)) return !text.startsWith(" of ", end);
  const [month = 0, day = 0] = value.split("/").map(Number);
  if (month > 12 || month === day || holdsAt(BEFORE_COUNTED, text, end)) return false;
  // No scale is out of these, and no score is above its maximum.
  const isOdd = (day > 8 && day % 5 !== 0 && ![12, 16, 24].includes(day)) || (month > day && day > 2 && day !== 5);
  return (
    isOdd ||
    ((day > 10 || month > day) && day !== 20 && (holdsAt(AFTER_WEAK_CUE, text, start) || text[start - 1] === "\n"))
  );
}

const AFTER_TEMPERATURE = sticky(
  "i",
)`(?<=(?:\b(?:t|tm|tmax|temps?|temperatures?|fevers?|febrile|high|low|of|to|at|was|over|above|than|around)|[<>~])[ :=]{0,3})`;
const BEFORE_HISTORY = sticky("i")`,? (?:with|w/|h/o|hx|pmh|s/p|p/w|present|here|who|admit|from|biba?\b)`;

/** `92F` is a woman's age, and `98F` more often a temperature. */
function isAgeWithSex(value: string, text: string, start: number): boolean {
  if (holdsAt(AFTER_TEMPERATURE, text, start)) return false;
  const end = start + value.length + (text[start + value.length] === " " ? 2 : 1);
  return (Number(value) < 96 && text[end - 2] !== " ") || holdsAt(BEFORE_HISTORY, text, end);
}

const OTHER_MONTHS =
  "enero|febrero|marzo|abril|mayo|junio|julio|agosto|septiembre|octubre|noviembre|diciembre|janvier|février|mars|avril|mai|juin|juillet|août|septembre|octobre|novembre|décembre|januar|februar|märz|juni|juli|oktober|dezember";

const RULES: readonly Omit<ShapeRule, "name" | "confidence">[] = [
  {
    // April 12, 2023; Apr. 12th '23; April 2023
    firstRun: [1, 2, 4],
    pattern: sticky(
      "i",
    )`(?<=(?<![a-z])(${MONTH}(?:\.?${GAP}(?:the |of )?|\.|, (?=\d{4}))))(?:${YEAR}|${DAY_RANGE}${THEN_YEAR}?)(?![\da-z%]|[.:]\d|,\d{3}\b)`,
  },
  {
    // Apr-12-2023; Apr '23
    firstRun: [1, 2, 4],
    pattern: sticky("i")`(?<=(?<![a-z])(${MONTH}(?:[-/]|\.? ?['’])))(?:${DAY}[-/])?(?:\d\d){1,2}(?![\da-z])`,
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
    // 12-Apr-2023; 12APR23; 12-Apr
    firstRun: [1, 2],
    followedBy: "-/JFMASONDjfmasond",
    pattern: sticky("i")`(?<![\da-z])${DAY}(?:[-/]?${MONTH}[-/]?(?:\d\d){1,2}|-${MONTH})(?![\da-z])`,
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
    pattern: sticky()`${STARTS}${COMPACT_DAY}(?:${TIME}|-${COMPACT_DAY}${ENDS}|(?:[0-2]\d(?:[0-5]\d){1,2}(?:\.\d{1,6})?(?:[+-]\d{4})?)?${ENDS})`,
  },
  {
    // 4/12/23; 04/2023
    firstRun: [1, 2],
    followedBy: "/",
    pattern: sticky()`(?<![A-Za-z]/|\d[./])${eitherOrder("/")}/(?:${YEAR}|\d\d)(?!\d|[/.]\d)|(?<![\w./])${MONTH_NUMBER}/(?!2000|2048)${YEAR}(?![\w/])`,
    isValid: isNoScore,
  },
  {
    // RTC 12/15
    firstRun: [1, 2],
    followedBy: "/",
    pattern: sticky()`(?<![\w/$]|\d[.,])${eitherOrder("/")}(?![\w/]|[.,]\d)`,
    isValid: isMonthAndDay,
  },
  {
    // 3 de marzo de 2024; 3 mars; 3. März 2024
    firstRun: [1, 2],
    followedBy: " .e",
    pattern: sticky("i")`(?<!\w)${DAY}(?:\.|er)? (?:de )?(?:${OTHER_MONTHS})(?![a-z])(?: (?:del? )?${YEAR})?`,
  },
  {
    // 04-12-2023; 12.04.2023
    firstRun: [1, 2],
    followedBy: "-.",
    pattern: sticky()`${STARTS}(?:${eitherOrder("-")}-(?:${YEAR}|\d\d)|${eitherOrder("\\.")}\.${YEAR})${ENDS}`,
    isValid: isNoScore,
  },
  {
    // 92-year-old; 92 y/o
    firstRun: [2, 3],
    pattern: sticky(
      "i",
    )`${STARTS}(?:9\d|1[01]\d)(?=[- ]?(?:(?:years?|yrs?\.?)[- ](?:old|of age)|y[./]?o[mf]?\b|(?:y|yrs?|years?) ?(?:[mf]|male|female|man|woman)\b|años|y\b)|(?:st|nd|rd|th) birthday)`,
  },
  {
    // on the 11th
    firstRun: [1, 2],
    followedBy: "snrt",
    pattern: sticky()`(?<=\b(?:[Oo]n|[Ss]ince|until|by|for) (the ))${DAY}(?:st|nd|rd|th)(?=[.,;?)]| (?:at|and|but|for|to|with|so|when|if|she|he|I)\b|$)`,
  },
  {
    // she is 94; turned 91
    firstRun: [2, 3],
    pattern: sticky(
      "i",
    )`(?<=\b(?:(?:she|he|who|mom|mum|mother|dad|father)(?: is|['’]?s| was| will be)(?: now)?|I['’]?m|I am|turn(?:ed|s|ing)|died at|age of) )(?:9\d|10\d)(?=[.,;)](?!\d)| (?:and|now|years|in|on|this|last|next)\b|$)`,
  },
  {
    firstRun: [2, 3],
    followedBy: "FM ",
    pattern: sticky()`(?<![\w$./-])(?:9\d|10\d)(?= ?[FM](?![\w/]))`,
    isValid: isAgeWithSex,
  },
];

/** A year alone is no identifier under Safe Harbor, and neither is an age under 90. */
export const DATE_RULES = RULES.map((rule): ShapeRule => ({ ...rule, name: "date", confidence: CONFIDENCE.shape }));

export const DIGIT_WORD = "zero|one|two|three|four|five|six|seven|eight|nine";
const UNIT = "first|second|third|fourth|fifth|sixth|seventh|eighth|ninth";
const WORDED_DAY = `(?:(?:twenty|thirty)[- ](?:${UNIT})|${UNIT}|tenth|eleventh|twelfth|(?:thir|four|fif|six|seven|eigh|nine)teenth|twentieth|thirtieth)`;
const ANY_YEAR = String.raw`(?:,? (?:19|20)\d\d\b)?`;

const MONTHS =
  /(?:J(?:anuary|une|uly)|February|Ma(?:rch|y)|A(?:pril|ugust)|September|October|November|December)\b(?! \d)/g;
const BEFORE_MONTH = new RegExp(
  String.raw`(?<=\b(${WORDED_DAY} of |(?:last|next|this past|this) ))|(?<=\b(?:in|since|until|early|late|mid|end of|during)[ -])`,
  "iy",
);
const AFTER_MONTH = new RegExp(`(?: (?:the )?${WORDED_DAY}\\b)?${ANY_YEAR}`, "iy");
const NINETY = String.raw`ninety(?:[- ](?:one|two|three|four|five|six|seven|eight|nine))?\b`;
const AGE = new RegExp(
  String.raw`(?<=\baged? )${NINETY}|(?<=\b(?:(?:s?he|mom|dad|mother|father)(?: is|['’]s)|turn(?:ed|s|ing)) )${NINETY}(?= now|[.,])|\b${NINETY}(?=[- ]years?[- ](?:old|of age))`,
  "gi",
);

const SPOKEN_YEAR = `(?:,? (?:nineteen|twenty|two thousand)(?:[- ](?:and|oh|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|ten|eleven|twelve|[a-z]{3,5}teen|${DIGIT_WORD})){1,3})?`;
/** As speech is transcribed: in lower case, with numbers in words. */
export const SPOKEN_DATE = new RegExp(
  String.raw`\b(?:(?!may first)${MONTH} (?:the )?${WORDED_DAY}|${WORDED_DAY} of ${MONTH})\b${SPOKEN_YEAR}\b`,
  "gi",
);

/** Dates and ages that are written with no digit: "the fifth of March", "last July", "ninety-two years old". */
export function findWordedDates(text: string, hits: Hit[]): void {
  const add = (start: number, end: number) => hits.push({ name: "date", start, end, confidence: CONFIDENCE.shape });
  MONTHS.lastIndex = 0;
  for (let month = MONTHS.exec(text); month; month = MONTHS.exec(text)) {
    BEFORE_MONTH.lastIndex = month.index;
    AFTER_MONTH.lastIndex = MONTHS.lastIndex;
    const cue = BEFORE_MONTH.exec(text);
    const before = cue?.[1] ?? "";
    const after = AFTER_MONTH.exec(text)?.[0] ?? "";
    if (cue || /[a-z]/i.test(after)) add(month.index - before.length, MONTHS.lastIndex + after.length);
  }
  if (text.includes("inety")) for (const { 0: age, index } of text.matchAll(AGE)) add(index, index + age.length);
}
