import { groupBy } from "../../base/collections.js";
import { type Detector, mergeSpans, type ScanContext, type Span } from "../detector.js";
import { decode } from "../normalise/normalise.js";
import type { Range } from "../normalise/rewrite.js";
import { type Hit, PII_CLASSES } from "./classes.js";
import { labelledReader } from "./labelled.js";
import { findLooseCodes } from "./loose-codes.js";
import { findLooseDates } from "./loose-dates.js";
import { findLooseNames } from "./loose-names.js";
import { findPeople } from "./people.js";
import { CODE_RULES } from "./rules/codes.js";
import { DATE_RULES, findWordedDates } from "./rules/dates.js";
import { findEmails, findHexAddresses, findUrls } from "./rules/internet.js";
import { PHONE_RULES } from "./rules/phones.js";
import { endOf, isMeasure, prefixLength, type ShapeRule } from "./rules/shape-rule.js";
import { emptyStructure, type Structure } from "./structure/fields.js";
import { readRecords } from "./structure/records.js";
import { readSegments } from "./structure/segments.js";
import { betweenDelimiters, readTables } from "./structure/tables.js";

/** Made once: a string that was just joined is slow to look up in a map. */
const SPAN_TYPES = PII_CLASSES.map((name) => `pii:${name}`);

/** The one pass that every `pii:` entry of the catalog shares. */
export const identifiers: Detector = {
  id: "identifiers",
  scan(text, context) {
    const spans = findIdentifiers(text, context);
    if (!text.includes("\udb40")) return spans;
    // Tag characters may spell an identifier, or may break one up. Two zero-width spaces have the length of one of them.
    const without = findIdentifiers(text.replace(/[\u{e0000}-\u{e007f}]/gu, "\u200b\u200b"), context);
    return [...groupBy([...spans, ...without], ({ type }) => type).values()].flatMap(mergeSpans);
  },
};

/**
 * The spans of all classes, in order of position. Spans of different classes may overlap, and none
 * yields to another: a route that lists only `pii:phone` must still find a fax number.
 */
function findIdentifiers(original: string, { types }: ScanContext): Span[] {
  const { text: decoded, toOriginal } = decode(original);
  const text = withoutBlanks(decoded);
  const structure = emptyStructure();
  readTables(text, structure);
  readSegments(text, structure);
  readRecords(text, structure);
  let hits = [...structure.hits];
  findNumbered(text, structure, hits);
  findWordedDates(text, hits);
  if (structure.tables.length > 0) hits = withinCells(text, hits, structure);
  // An underscore may be part of an address, and not of a form's blank.
  for (const reading of text === decoded ? [text] : [text, decoded]) {
    findEmails(reading, hits);
    findUrls(reading, structure, hits);
  }
  findHexAddresses(text, hits);
  if (!types || types.has("pii:name") || types.has("pii:address")) {
    findPeople(text, structure, hits);
    findLoose(text, structure, hits);
  }
  hits.sort((a, b) => a.start - b.start || b.end - a.end);

  const latest: (Span | undefined)[] = [];
  const spans: Span[] = [];
  for (const hit of hits) {
    const { start, end } = decoded === original ? hit : toOriginal(hit.start, hit.end);
    const kind = PII_CLASSES.indexOf(hit.name);
    const earlier = latest[kind];
    if (earlier && start < earlier.end) {
      earlier.end = Math.max(earlier.end, end);
    } else {
      const span = { type: SPAN_TYPES[kind] as string, start, end, confidence: hit.confidence };
      latest[kind] = span;
      spans.push(span);
    }
  }
  return spans;
}

/** A date or a number may be written with spaces, but not across two cells. */
function withinCells(text: string, hits: readonly Hit[], { tables }: Structure): Hit[] {
  const parts: Hit[] = [];
  for (const hit of hits) {
    if (/\t|[,;](?! )/.test(text.slice(hit.start, hit.end))) parts.push(...betweenDelimiters(text, hit, tables));
    else parts.push(hit);
  }
  return parts;
}

const BLANK = /_+/g;

/** A form's `Name ___Holt___` as `Name :  Holt   `, which is as long, and which the rules can read. */
function withoutBlanks(text: string): string {
  if (!text.includes("___")) return text;
  return text.replace(BLANK, (blank, at: number) => {
    const [before, after] = [text.slice(Math.max(0, at - 2), at), text.charAt(at + blank.length)];
    const opens = /[\p{L}\d]/u.test(after);
    if (opens && blank.length < 3 && /[\p{L}\d]$/u.test(before)) return blank;
    return (opens && /\p{L} ?$/u.test(before) ? ":" : " ").padEnd(blank.length);
  });
}

/** What only counts as an identifier beside another one. */
function findLoose(text: string, structure: Structure, hits: Hit[]): void {
  if (hits.every(({ name }) => name === "url" || name === "ip")) return;
  const taken = new Uint8Array(text.length);
  const take = (ranges: readonly Range[]) => {
    for (const { start, end } of ranges) taken.fill(1, start, end);
  };
  const isAboutPerson = hits.some(({ name }) => name !== "date" && name !== "url" && name !== "ip");
  take(hits);
  take(structure.coded);
  const keep = (found: readonly Hit[]) => {
    take(found);
    for (const hit of found) hits.push(hit);
  };
  if (isAboutPerson) keep(findLooseNames(text, taken));
  keep(findLooseDates(text, hits, taken));
  if (isAboutPerson) keep(findLooseCodes(text, structure, taken));
}

// Spelled out so that every rule has one hidden class, which the loop below is much faster on.
const SHAPES = [...DATE_RULES, ...PHONE_RULES, ...CODE_RULES].map(
  ({ name, firstRun, followedBy, pattern, isValid, confidence }) => ({
    name,
    firstRun,
    followedBy,
    pattern,
    isValid,
    confidence,
  }),
);
const MAX_STARTS = 4_096;
const rulesByStart = new Map<number, ShapeRule[]>();

/** The rules that can match a run of digits of this length, before this character. */
function rulesFor(length: number, next: string): readonly ShapeRule[] {
  const key = length * 0x10000 + next.charCodeAt(0);
  let rules = rulesByStart.get(key);
  if (!rules) {
    rules = SHAPES.filter(
      ({ firstRun, followedBy }) => firstRun.includes(length) && followedBy?.includes(next) !== false,
    );
    if (rulesByStart.size < MAX_STARTS) rulesByStart.set(key, rules);
  }
  return rules;
}

const DIGITS = /\d+/g;
/** What a value may hold before its first digit: `UCSF-`, `(`, `+`, `***-**-`. */
const PREFIX = /(?<=(\*{3}-\*\*-|\(?\+|\(|(?<![A-Za-z])(?:[A-Za-z]{1,12}[-_]){0,3}[A-Za-z]{0,12}))/y;
const REST_OF_WORD = /[\w-]*/y;
/** The commonest kind of number, which starts no labelled value: it is too short for a code, and too low for an age. */
const SMALL_NUMBER = /[0-8]?\d(?:-[a-z]{3}|[^\w-](?![\dA-Z(]))/y;
const SHORTEST_REPEAT = 6;

/** Every identifier that holds a digit, in one pass that stops only at runs of digits. */
function findNumbered(text: string, structure: Structure, hits: Hit[]): void {
  const fields = structure.fields.filter(({ label }) => label.kind !== "name" && label.kind !== "address");
  const readLabelled = labelledReader(
    text,
    fields.sort((a, b) => a.start - b.start),
  );
  const labelled = new Map<string, Hit>();
  const remember = (hit: Hit) => {
    if (hit.name !== "date" && hit.end - hit.start >= SHORTEST_REPEAT)
      labelled.set(text.slice(hit.start, hit.end), hit);
  };
  structure.hits.forEach(remember);
  const unlabelledWords: number[] = [];
  let shapeEnd = 0;
  let wordEnd = 0;

  DIGITS.lastIndex = 0;
  while (DIGITS.test(text)) {
    const runEnd = DIGITS.lastIndex;
    let at = runEnd - 1;
    while (isDigit(text.charCodeAt(at - 1))) at--;

    let shape: Hit | undefined;
    if (at >= shapeEnd) {
      for (const rule of rulesFor(runEnd - at, text[runEnd] ?? "\n")) {
        const hit = readShape(text, at, rule);
        if (!hit || (shape?.name === hit.name && shape.end >= hit.end)) continue;
        hits.push(hit);
        shape = hit;
        shapeEnd = Math.max(shapeEnd, hit.name === "phone" ? lastGroupsOf(text, hit) : hit.end);
      }
    }
    if (at < wordEnd || (shape === undefined && at < shapeEnd)) continue;

    wordEnd = endOf(REST_OF_WORD, text, runEnd);
    const start = text[at - 1] === " " ? at : at - prefixLength(PREFIX, text, at);
    if (start === at && runEnd - at <= 2 && endOf(SMALL_NUMBER, text, at) > 0) continue;
    // A record number may be shaped like 20230412, but not like a date that is written out.
    if (shape?.name === "date" && start === at && runEnd - at <= 4 && shape.end >= wordEnd) continue;
    const hit = readLabelled(start, at, shape !== undefined);
    if (hit) {
      wordEnd = Math.max(wordEnd, hit.end);
      remember(hit);
      if (text[hit.start - 1] === "#" && text[hit.start - 2] === " ") hit.start--;
      if (shape?.name !== hit.name || shape.start > hit.start || shape.end < hit.end) hits.push(hit);
    } else if (!shape && wordEnd - start >= SHORTEST_REPEAT) unlabelledWords.push(start, wordEnd);
  }

  // A record number is labelled once, and then mentioned bare.
  for (let index = 0; labelled.size > 0 && index < unlabelledWords.length; index += 2) {
    const [start = 0, end = 0] = unlabelledWords.slice(index, index + 2);
    const first = labelled.get(text.slice(start, end));
    if (first) hits.push({ ...first, start, end });
  }
}

function readShape(text: string, at: number, { name, pattern, isValid, confidence }: ShapeRule): Hit | undefined {
  pattern.lastIndex = at;
  const match = pattern.exec(text);
  if (!match) return undefined;
  const start = at - (match[1]?.length ?? 0);
  let value = text.slice(start, pattern.lastIndex);
  while (isValid && !isValid(value, text, start)) {
    const space = value.lastIndexOf(" ");
    if (space <= at - start) return undefined;
    value = value.slice(0, space);
  }
  const end = start + value.length;
  return isMeasure(value, text, end) ? undefined : { name, start, end, confidence };
}

/** Where a number that follows a phone number, and was read as a part of it, could start. */
function lastGroupsOf(text: string, { start, end }: Hit): number {
  const space = text.slice(start + 8, end).lastIndexOf(" ");
  return space < 0 ? end : start + 8 + space;
}

function isDigit(code: number): boolean {
  return code >= 48 && code <= 57;
}
