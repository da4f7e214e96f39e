// Dates and ages that are too uncertain to mask on their own, and likely enough in a text about a person.
import { CONFIDENCE, type Hit } from "./classes.js";
import { AFTER_DATE_CUE, DIGIT_WORD, isNoScore, MONTH, SCORED, WEEKDAY } from "./rules/dates.js";
import { endOf, holdsAt, prefixLength, sticky, UNIT_FOLLOWS } from "./rules/shape-rule.js";

const FRACTION = /(?<![\w/$.]|\d[,:])(\d\d?)\/(\d\d?)(?![\w/]|[.,]\d(?!\d?\/|\d{3}))/g;
const MEASURED = `${SCORED}|motor|grip|reflex(?:es)?|dtrs?|pulses?|[lrb][ul]e|nodes?|cores?|cultures?|bottles?|recall|day|week|session|severity|intensity|nrs|vas|acuity|o[dsu]|cervix|sve|dilated|criteria|tab|take|ate|size|gauge`;
const NEAR_MEASURE = sticky("i")`(?<=\b(?:${MEASURED})\b[^\n.;]{0,40})|[^\n.;,]{0,24}\b(?:${SCORED})\b`;
const AFTER_MEASURE = sticky("i")`(?<=\b(?:${MEASURED})[ :=#(]{1,3})`;
const BEFORE_NOUN = sticky(
  "i",
)` ?(?:of\b|in\b|[a-z]{2,12}[^\Wsaiu]s\b|w(?:ee)?k|ns\b|pain|strength|murmur|sem\b|[hs][a-z]{0,4}systolic|systolic|diastolic|bilat|through|positive|correct|lymph|lns?\b|hpf|tb?sp|needle|film|sl\b|gest|\+|\(?[LR]\b)`;
const AFTER_SPAN_WORD = /(?<=\b(?:for|in|x|past|last|[2-4]\d) ?)/iy;
const BEFORE_HOUR = / (?:at|@) ?\d\d?\b(?![./]\d| ?(?:ml|cc|min|h))/iy;
const LIST_GAP = /(?<=(, |,? and | & ))/y;
const FILLS_CELL = /(?<=(?:^|[,;|\t] ?| {2})[\d/]{3,5})(?= ?[,;|\t]| {2}|$)/my;
/** What scales and simple fractions are out of. */
const SCALES = [2, 3, 4, 5, 6, 7, 10];

function monthOf(date: string): number {
  const name = /[a-z]{3}/i.exec(date)?.[0].toLowerCase();
  const number = /^(?:\d{4}[-/]?)?(\d\d?)/.exec(date)?.[1];
  return name ? "janfebmaraprmayjunjulaugsepoctnovdec".indexOf(name) / 3 + 1 : Number(number);
}

interface Surroundings {
  /** Of the dates that were found so far. */
  months: Set<number>;
  mentionsPain: boolean;
}

/** `4/8` is a date unless it reads as a measure. `4/10` reads as one unless the text has other dates in April. */
function isDate(
  text: string,
  { 0: value, 1: above, 2: below, index }: RegExpExecArray,
  { months, mentionsPain }: Surroundings,
  followsDate: boolean,
): boolean {
  const [first, second] = [Number(above), Number(below)];
  const end = index + value.length;
  if (Math.min(first, second) < 1 || Math.min(first, second) > 12 || Math.max(first, second) > 31) return false;
  if (!isNoScore(value, text, index) || holdsAt(AFTER_MEASURE, text, index)) return false;
  if (holdsAt(UNIT_FOLLOWS, text, end) || holdsAt(BEFORE_NOUN, text, end) || value === "24/7") return false;
  // British notes write three days as 3/7, and three months as 3/12. A gestation is 34 2/7 weeks.
  if ((second === 7 || second === 12) && first < second && holdsAt(AFTER_SPAN_WORD, text, index)) return false;
  const isInSeason = months.has(first > 12 ? second : first);
  if (holdsAt(NEAR_MEASURE, text, index) && (!isInSeason || SCALES.includes(second))) return false;
  if (isInSeason && (holdsAt(AFTER_DATE_CUE, text, index) || holdsAt(BEFORE_HOUR, text, end))) return true;
  if (followsDate && second !== 10) return true;
  if (first > 12) return isInSeason;
  if (second === 10 && first <= 10 && mentionsPain) return false;
  if (first > second || !SCALES.includes(second)) return isInSeason || first !== second;
  return isInSeason && (holdsAt(FILLS_CELL, text, end) || (second > 4 && first !== second));
}

const HOLIDAY = `(?:Christmas|New Year['’]?s)(?: Eve| Day)?|Thanksgiving|Easter(?: Sunday| Monday)?|Halloween|(?:Memorial|Labor|Independence|Boxing|Veterans|(?:Valentine|Mother|Father)['’]s) Day`;
const SPOKEN_PART = `(?:oh|${DIGIT_WORD}|ten|eleven|twelve|[a-z]{3,5}teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty)`;
const OLD_AGE = String.raw`(?:9\d|10\d)`;
const DATES = [
  new RegExp(String.raw`\b(?:${HOLIDAY})\b(?! (?:disease|factor|tree|Island))(?:,? (?:of )?(?:19|20)\d\d\b)?`, "g"),
  /\b(?:January|February|March(?! fracture)|April|June|July|August|September|October|November|December)\b/g,
  new RegExp(
    String.raw`\b(?<=\b(?:in|since|until|till?|early|late|mid|last|next|end of|from)[ -])(?!may\b|mar\b|dec [a-z])${MONTH}\b`,
    "gi",
  ),
  // the 12th, but not the 12th rib
  /\b(?<=\b(the )|\b(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day )[123]?\d(?:st|nd|rd|th)\b(?! (?!at|and|or|but|for|to|with|so|when|if|she|he|i|we|is|was|in|after|because|works|instead)\w|-| (?:and|or|to) \d\w\w\w? [a-z])/gi,
  // 3.14.24, unless it is a version
  /\b(?<![.-]|\b(?:v|ver|version|firmware|software|release|build|section)[.: ]{1,2})(?:(?:[12]\d|3[01]|0?[1-9])\.(?:1[0-2]|0?[1-9])|(?:1[0-2]|0?[1-9])\.(?:[12]\d|3[01]))\.\d\d(?![\w-]|\.\d)/gi,
  // 2024-01; 03.2024; 03 14 2024
  /\b(?<![./-])(?:(?:19|20)\d\d[-/](?:0[1-9]|1[0-2])|(?:0[1-9]|1[0-2])(?:[-.]| [0-3]\d )(?:19|20)\d\d)(?![\w/-]|\.\d| ?m[gL])/g,
  // 14MAR; Mar14
  new RegExp(String.raw`\b(?:[0-3]?\d${MONTH}|${MONTH}[0-3]?\d)\b`, "gi"),
  /\b(?:one|a) hundred(?: and)?(?: [a-z]{3,8})?(?=[- ]years?[- ]old)/gi,
  // RTC 2-14
  /\b(?<=\b(?:rtc|lmp|edd|do[abis]|dated?|appt|seen|admitted|discharged|since):? )(?:1[0-2]|0?[1-9])-[0-3]?\d(?![\w-]|\.\d| ?(?:d|h|w|m|y|x|times)[a-z]{0,5}\b)/gi,
  // As a scan spaces or misreads it: 04 / 12 / 1957, 03/11/2O24
  /\b[\dOl]{1,2} ?([/-]) ?[\dOl]{1,2} ?\1 ?(?:[1l]9|2[0O])[\dOl]{2}\b/g,
  new RegExp(
    String.raw`\b(?<=\b(?:date of [a-z]{5,9}|dob|born)(?: is| on)?:? )${SPOKEN_PART}(?:[ ,-]{1,2}${SPOKEN_PART}){2,7}\b`,
    "gi",
  ),
  new RegExp(
    String.raw`\b${OLD_AGE}(?:(?<=\bage ?[/,] ?(?:sex|gender)\W{1,4}\d{2,3})|(?= ?/ ?[FM]\b)|(?<=\b[FM] ?/ ?\d{2,3})\b|(?<=\b(?:was|is|now|at) \d{2,3})(?= (?:at (?:his|her|the time)|years\b))|(?<=\b(?:his|her|their) (?:(?:early|mid|late)[ -])?\d\d)['’]?s\b)`,
    "gi",
  ),
];

const AGE_AFTER_NAME = sticky()`(?:, | \()(?=${OLD_AGE}(?:[,)]|\.(?!\d)))`;
const WEEKDAY_BEFORE = sticky("i")`(?<=\b((?:${WEEKDAY}|sat\.?|sun\.?),? (?:the )?))`;
const MORE_DAYS =
  /(?<=\d\/\d\d?)-[123]?\d(?![\w/.-]\w|\w)|(?<=[a-z]\.? \d\d?(?:st|nd|rd|th)?)(?:(?:,|,? and|,? &| or| to| through) [123]?\d(?:st|nd|rd|th)?(?=[,;)]|\.(?!\d)| (?:and|or|at|for|with)\b|$)){1,8}/my;

/** Among words in lower case, OCT is a scan, OCT4 and SEPT9 are genes, and the MAR lists the doses given. */
function isAbbreviation(text: string, { 0: value, index }: RegExpExecArray): boolean {
  return /^(?:OCT[1-4]?|SEPT9|MAR)$/.test(value) && /[a-z]/.test(text.slice(Math.max(0, index - 8), index + 12));
}

/** More dates, given the identifiers that were `found`. */
export function findLooseDates(text: string, found: readonly Hit[], taken: Uint8Array): Hit[] {
  const hits: Hit[] = [];
  const add = (start: number, end: number) => hits.push({ name: "date", start, end, confidence: CONFIDENCE.guess });
  const addIfFree = ({ 0: value, index }: RegExpExecArray) => {
    if (taken.subarray(index, index + value.length).includes(0)) add(index, index + value.length);
  };
  const dates = found.filter(({ name }) => name === "date");
  const dateEnds = new Set(dates.map(({ end }) => end));
  const months = new Set(dates.map(({ start, end }) => monthOf(text.slice(start, end))));
  const surroundings = { months, mentionsPain: /pain|ache|discomfort/i.test(text) };
  for (const match of text.matchAll(FRACTION)) {
    const listStart = match.index - prefixLength(LIST_GAP, text, match.index);
    const followsDate = listStart < match.index && dateEnds.has(listStart);
    if (!isDate(text, match, surroundings, followsDate)) continue;
    addIfFree(match);
    dateEnds.add(match.index + match[0].length);
    months.add(Number(match[1]));
  }
  for (const pattern of DATES) {
    for (const match of text.matchAll(pattern)) if (!isAbbreviation(text, match)) addIfFree(match);
  }

  for (const { start, end } of [...dates, ...hits]) {
    const from = start - prefixLength(WEEKDAY_BEFORE, text, start);
    const to = endOf(MORE_DAYS, text, end) || end;
    if (from < start || to > end) add(from, to);
  }
  for (const { name, end } of found) {
    const start = name === "name" ? endOf(AGE_AFTER_NAME, text, end) : 0;
    if (start > 0) add(start, start + (text[start] === "9" ? 2 : 3));
  }
  return hits;
}
