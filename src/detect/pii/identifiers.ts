import type { Detector, Span } from "../detector.js";
import type { Hit } from "./classes.js";
import { decoded } from "./decoded-text.js";
import { labelledReader } from "./labelled.js";
import { CODE_RULES } from "./rules/codes.js";
import { DATE_RULES, findWordedDates } from "./rules/dates.js";
import { findEmails, findHexAddresses, findUrls } from "./rules/internet.js";
import { PHONE_RULES } from "./rules/phones.js";
import { endOf, prefixLength, range, type ShapeRule } from "./rules/shape-rule.js";
import { type Cell, findHl7Cells, findTables } from "./tables.js";

/** The one pass that every `pii:` entry of the catalog shares. */
export const identifiers: Detector = { id: "identifiers", scan: findIdentifiers };

/**
 * The spans of all fifteen classes, in order of position. Spans of different classes may overlap, and none
 * yields to another: a route that lists only `pii:phone` must still find a fax number.
 */
function findIdentifiers(original: string): Span[] {
  const { text, locate } = decoded(original);
  const tables = findTables(text);
  const hits: Hit[] = [];
  findNumbered(
    text,
    [...tables.flatMap(({ cells }) => cells), ...findHl7Cells(text)].sort((a, b) => a.start - b.start),
    hits,
  );
  findEmails(text, hits);
  findUrls(text, tables, hits);
  findHexAddresses(text, hits);
  findWordedDates(text, hits);
  hits.sort((a, b) => a.start - b.start || b.end - a.end);

  const latest: Partial<Record<Hit["name"], Span>> = {};
  const spans: Span[] = [];
  for (const hit of hits) {
    const { start, end } = locate(hit.start, hit.end);
    const earlier = latest[hit.name];
    if (earlier && start < earlier.end) {
      earlier.end = Math.max(earlier.end, end);
    } else {
      const span = { type: earlier?.type ?? `pii:${hit.name}`, start, end, confidence: hit.confidence };
      latest[hit.name] = span;
      spans.push(span);
    }
  }
  return spans;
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
const SHAPES_BY_FIRST_RUN = range(0, 32).map((length) => SHAPES.filter(({ firstRun }) => firstRun.includes(length)));

const DIGITS = /\d+/g;
/** What a value may hold before its first digit: `UCSF-`, `(`, `+`, `***-**-`. */
const PREFIX = /(?<=(\*{3}-\*\*-|\(?\+|\(|(?<![A-Za-z])(?:[A-Za-z]{1,12}[-_]){0,3}[A-Za-z]{0,12}))/y;
const REST_OF_WORD = /[\w-]*/y;
/** The commonest kind of number, which starts no labelled value: it is too short for a code, and too low for an age. */
const SMALL_NUMBER = /[0-8]?\d(?:-[a-z]{3}|[^\w-](?![\dA-Z(]))/y;
const SHORTEST_REPEAT = 6;

/** Every identifier that holds a digit, in one pass that stops only at runs of digits. */
function findNumbered(text: string, cells: readonly Cell[], hits: Hit[]): void {
  const readLabelled = labelledReader(text, cells);
  const labelled = new Map<string, Hit>();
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
      const next = text[runEnd] ?? "\n";
      for (const rule of SHAPES_BY_FIRST_RUN[runEnd - at] ?? []) {
        if (rule.followedBy?.includes(next) === false) continue;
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
      if (hit.name !== "date" && hit.end - hit.start >= SHORTEST_REPEAT)
        labelled.set(text.slice(hit.start, hit.end), hit);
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
  while (isValid && !isValid(value)) {
    const space = value.lastIndexOf(" ");
    if (space <= at - start) return undefined;
    value = value.slice(0, space);
  }
  return { name, start, end: start + value.length, confidence };
}

/** Where a number that follows a phone number, and was read as a part of it, could start. */
function lastGroupsOf(text: string, { start, end }: Hit): number {
  const space = text.slice(start + 8, end).lastIndexOf(" ");
  return space < 0 ? end : start + 8 + space;
}

function isDigit(code: number): boolean {
  return code >= 48 && code <= 57;
}
