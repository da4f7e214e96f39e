import type { Hit } from "./hit.js";
import { type Label, labelBefore } from "./label-before.js";
import { labelledValue } from "./labelled-value.js";
import { CODE_RULES } from "./rules/codes.js";
import { DATE_RULES } from "./rules/dates.js";
import { PHONE_RULES } from "./rules/phones.js";
import { range, type ShapeRule } from "./rules/shape-rule.js";
import type { Table } from "./tables.js";

const SHAPES = [...DATE_RULES, ...PHONE_RULES, ...CODE_RULES];
const SHAPES_BY_FIRST_RUN = range(0, 32).map((length) => SHAPES.filter(({ firstRun }) => firstRun.includes(length)));

const DIGITS = /\d+/g;
/** What a value may hold before its first digit: `UCSF-`, `(`, `+`, `***-**-`. */
const PREFIX = /(?<=(\*{3}-\*\*-|\(?\+|\(|(?<![A-Za-z])(?:[A-Za-z]{1,12}[-_]){0,3}[A-Za-z]{0,12}))/y;
const SPACED_PREFIX = /(?<=\b([A-Z]{1,4} ))/y;
const REST_OF_WORD = /[\w-]*/y;
const PLACEHOLDER = /(?<=\[[A-Z_]{2,20}_)\d+\]/y;
const LIST_GAP = /["']?(?:\s{0,2}(?:,|;|\/|,? and|,? or)\s{0,60}|\r?\n(?: {0,20}- )?)["']?/y;
const SHORTEST_REPEAT = 6;

/** Every identifier that holds a digit, in one pass that stops only at runs of digits. */
export function findNumbered(text: string, tables: readonly Table[], hits: Hit[]): void {
  const readLabelled = labelledReader(text, tables);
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
    // Checked inside an earlier shape too when that was a phone number, whose end is only a guess.
    if (at >= shapeEnd) {
      for (const rule of SHAPES_BY_FIRST_RUN[runEnd - at] ?? []) {
        const hit = readShape(text, at, rule);
        if (!hit || (shape?.name === hit.name && shape.end >= hit.end)) continue;
        hits.push(hit);
        shape = hit;
        shapeEnd = Math.max(shapeEnd, hit.name === "phone" ? lastGroupsOf(text, hit) : hit.end);
      }
    }
    if (at < wordEnd || (shape === undefined && at < shapeEnd)) continue;

    wordEnd = endOf(REST_OF_WORD, text, runEnd);
    const start = at - prefixLength(PREFIX, text, at);
    const hit = isTooShort(text, start, wordEnd) ? undefined : readLabelled(start, at, shape);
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

/** Reads values in order of position: under their column's header, after a label, or further on in a labelled list. */
function labelledReader(text: string, tables: readonly Table[]) {
  const cells = tables.flatMap((table) => table.cells);
  let nextCell = 0;
  let list: { label: Label; end: number; length: number } | undefined;

  const read = (start: number, label: Label | undefined) => {
    const hit = label && labelledValue(text, start, label);
    if (hit) list = { label, end: hit.end, length: hit.end - start };
    return hit;
  };
  const readAfterLabel = (start: number) => read(start, labelBefore(text, start));
  const readInList = (start: number) => {
    if (!list || start - list.end > 70 || endOf(LIST_GAP, text, list.end) !== start) return undefined;
    const { label, length } = list;
    const hit = labelledValue(text, start, label);
    return hit && Math.abs(hit.end - start - length) <= 1 ? read(start, label) : undefined;
  };

  return (start: number, digit: number, shape: Hit | undefined): Hit | undefined => {
    while ((cells[nextCell]?.end ?? Number.POSITIVE_INFINITY) <= digit) nextCell++;
    const cell = cells[nextCell];
    const spaced = digit - prefixLength(SPACED_PREFIX, text, digit);
    if (cell && cell.start <= digit) {
      const hit = labelledValue(text, Math.min(start, spaced), cell.label) ?? labelledValue(text, digit, cell.label);
      if (hit) return hit;
    }
    if (shape?.name === "date" || endOf(PLACEHOLDER, text, digit) > 0) return undefined;
    return (
      readAfterLabel(start) ??
      (start < digit ? readAfterLabel(digit) : undefined) ??
      (spaced < start ? readAfterLabel(spaced) : undefined) ??
      readInList(start)
    );
  };
}

/** A lone digit, the commonest number in any text, starts no labelled value. */
function isTooShort(text: string, start: number, end: number): boolean {
  return end - start === 1 && !isDigit(text.charCodeAt(end + 1));
}

/** Where a number that follows a phone number, and was read as a part of it, could start. */
function lastGroupsOf(text: string, { start, end }: Hit): number {
  const space = text.slice(start + 8, end).lastIndexOf(" ");
  return space < 0 ? end : start + 8 + space;
}

function prefixLength(pattern: RegExp, text: string, at: number): number {
  pattern.lastIndex = at;
  return pattern.exec(text)?.[1]?.length ?? 0;
}

/** 0 when the sticky pattern doesn't match. */
function endOf(pattern: RegExp, text: string, at: number): number {
  pattern.lastIndex = at;
  pattern.test(text);
  return pattern.lastIndex;
}

function isDigit(code: number): boolean {
  return code >= 48 && code <= 57;
}
