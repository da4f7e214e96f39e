import type { Hit } from "./hit.js";
import { type Label, labelBefore } from "./label-before.js";
import { labelledValue } from "./labelled-value.js";
import { endOf, prefixLength } from "./sticky-match.js";
import type { Cell } from "./tables.js";

const SPACED_PREFIX = /(?<=\b([A-Z]{1,4} ))/y;
const PLACEHOLDER = /(?<=\[[A-Z_]{2,20}_)\d+\]/y;
const LIST_GAP = /["']?(?:\s{0,2}(?:,|;|\/|,? and|,? or)\s{0,60}|\r?\n(?: {0,20}- )?)["']?/y;
const LONGEST_GAP = 70;
const LONGEST_ROW = 2_000;

/**
 * Reads a value under its column's header, after a label, or further on in a labelled list. Call it in order
 * of position, with the start of a word and its first digit. A value may start at either: `MRN: AB-1234`, `MRN-1234`.
 */
export function labelledReader(text: string, cells: readonly Cell[]) {
  let nextCell = 0;
  let previous: { label: Label; hit: Hit } | undefined;

  // A table's last header stands right before its first cell, and is no label for it.
  const headsLaterCell = (start: number) => {
    const cell = cells[nextCell];
    if (!cell || cell.start < start || cell.end - start > LONGEST_ROW) return false;
    return !text.slice(start, cell.start).includes("\n") && /\d/.test(text.slice(cell.start, cell.end));
  };

  const afterLabel = (start: number) => {
    const label = labelBefore(text, start);
    if (label?.onEarlierLine && headsLaterCell(start)) return undefined;
    const hit = label && labelledValue(text, start, label);
    if (hit) previous = { label, hit };
    return hit;
  };

  const inList = (start: number) => {
    if (!previous || start - previous.hit.end > LONGEST_GAP) return undefined;
    const hit = endOf(LIST_GAP, text, previous.hit.end) === start && labelledValue(text, start, previous.label);
    if (!hit || Math.abs(hit.end - hit.start - (previous.hit.end - previous.hit.start)) > 1) return undefined;
    previous.hit = hit;
    return hit;
  };

  return (start: number, digit: number, hasShape: boolean): Hit | undefined => {
    if (text[digit - 1] === "_" && endOf(PLACEHOLDER, text, digit) > 0) return undefined;
    while ((cells[nextCell]?.end ?? Number.POSITIVE_INFINITY) <= digit) nextCell++;
    const cell = cells[nextCell];
    const spaced = text[digit - 1] === " " ? digit - prefixLength(SPACED_PREFIX, text, digit) : start;
    if (cell && cell.start <= digit) {
      const hit = labelledValue(text, spaced, cell.label) ?? labelledValue(text, digit, cell.label);
      if (hit) return hit;
    }
    return (
      afterLabel(start) ??
      (start < digit ? afterLabel(digit) : undefined) ??
      (spaced < start ? afterLabel(spaced) : undefined) ??
      (hasShape ? undefined : inList(start))
    );
  };
}
