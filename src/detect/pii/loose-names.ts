// Names and places that the tagger passed over, and that a word beside them points to in a text about a person.
import { CONFIDENCE, type Hit } from "./classes.js";
import { isCredible } from "./people.js";
import { endOf } from "./rules/shape-rule.js";
import { tag } from "./tagger/tagger.js";

const RELATIVE =
  "(?:grand|step)?(?:son|daughter|mother|father)|wife|husband|spouse|partner|sister|brother|niece|nephew|aunt|uncle|cousin|mom|mum|dad|friend|neighbou?r|caregiver|roommate";
const CAPITALISED = String.raw`\p{Lu}[\p{L}'’-]{1,30}`;
const CUE = new RegExp(String.raw`\b(?:${RELATIVE}|officer|nurse|named|called|thanks|regards)\b[,:]?\s\(?`, "gi");
const WORDS = new RegExp(String.raw`${CAPITALISED}(?: ${CAPITALISED}){0,2}(?![\p{L}\d:])`, "uy");

const EMPLOYER = new RegExp(
  String.raw`\b(?<=\b(?:[Ww]ork(?:s|ed|ing)(?: [a-z-]{4,9})? (?:at|for)|[Ee]mployed (?:at|by|with)|(?:[Rr]etired|[Ff]ired|let go|laid off) from) (?:the )?)${CAPITALISED}(?: (?:& )?${CAPITALISED}){0,4}`,
  "gu",
);

const INITIALS = /\b(?<=\b(?:[Pp]atient|[Pp]t|[Cc]lient|[Rr]esident|initials):? \(?)[A-Z]\.(?:[A-Z]\.){1,2}/g;

const LOGIN = String.raw`[a-z][a-z\d._]{2,29}[a-z\d]`;
/** In a log's field or a home folder's path, or as the speaker beside a chat's time. */
const USER_NAME = new RegExp(
  String.raw`\b(?<=\b(?:user|user_?name|user_?id|login|usr|actor)=["']?|\bUsers[\\/]{1,2}|/home/)(?!admin|root|system|null|none|anonymous|unknown)${LOGIN}\b(?![(@])|\b(?=[a-z]{2,30}[\d._])(?:(?<=\d:\d\d(?: [AP]M)?\] )${LOGIN}(?=: )|(?<=^)${LOGIN}(?= {1,2}\[?\d\d?:\d\d))`,
  "gm",
);

/** After `@` or a word for a login. With no digit or mark in it, it may be an ordinary word. */
const HANDLE =
  /@(?<=(?:^|[\s(])@)(?=[a-z.]{0,30}[_\d])[a-z][\w.]{3,29}\w(?![\w/@(-])|\b(?<=\b(?:user ?name|login|handle|screen ?name|user ?id)(?: is|:)? )(?=[a-z]{2,30}[._\d]\w)[a-z][\w.]{3,39}\w(?![\w(@])/gi;

const COORDINATES =
  /-?\b\d\d?\.\d{4,9}°? ?[NS]?, ?-?\d{2,3}\.\d{4,9}(?:°? ?[EW]\b)?|\b(?<=\b(?:lat|lon|lng|latitude|longitude)(?:",\s{0,40}"valueDecimal)?["=: ]{1,4}-?)\d{1,3}\.\d{3,9}/g;

const BARE_HOST = /\b(?<![@/.-])(?:[a-z\d-]{2,40}\.){1,4}(?:com|org|net|edu|gov)\b(?![@(/-]|\.\w)/g;

const RULES: readonly [Hit["name"], RegExp][] = [
  ["name", INITIALS],
  ["name", USER_NAME],
  ["name", HANDLE],
  ["address", EMPLOYER],
  ["address", COORDINATES],
  ["url", BARE_HOST],
];

export function findLooseNames(text: string, taken: Uint8Array): Hit[] {
  const hits: Hit[] = [];
  const add = (name: Hit["name"], start: number, end: number) =>
    hits.push({ name, start, end, confidence: CONFIDENCE.guess });
  for (const { 0: cue, index } of text.matchAll(CUE)) {
    const start = index + cue.length;
    const end = taken[start] ? 0 : endOf(WORDS, text, start);
    const length = end > 0 ? lengthOfName(text.slice(start, end)) : 0;
    if (length > 0 && isCredible(text, { start, end: start + length })) add("name", start, start + length);
  }
  for (const [name, pattern] of RULES) {
    for (const { 0: value, index } of text.matchAll(pattern)) {
      if (taken.subarray(index, index + value.length).includes(0)) add(name, index, index + value.length);
    }
  }
  return hits;
}

/** Shorthand around a name can mislead the tagger, so it is asked about the words in a plain sentence. */
function lengthOfName(words: string): number {
  const lead = "Discussed with ";
  const [hit] = tag(`${lead}${words}.`);
  const isSure = hit?.name === "name" && hit.start === lead.length && hit.confidence > CONFIDENCE.guess;
  return isSure ? hit.end - hit.start : 0;
}
