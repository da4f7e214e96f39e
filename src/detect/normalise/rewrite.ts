import type { Decoder, Disguise } from "./decoder.js";

export interface Range {
  start: number;
  end: number;
}

/** One decoder's changes to a text. */
export interface Rewrite {
  disguise: Disguise;
  text: string;
  /** Four numbers a change: its start and end in `text`, then its start and end in the text before. */
  changes: number[];
  /** False when it only restored line breaks, punctuation and letters outside ASCII, as honest encoders need. */
  uncovered: boolean;
}

const FIELDS = 4;
const ASCII_LETTER = /[a-z]/i;

/** Applies a decoder, or returns undefined when it changes nothing. */
export function rewrite(before: string, { disguise, pattern, decode }: Decoder): Rewrite | undefined {
  const changes: number[] = [];
  let text = "";
  let copiedTo = 0;
  let uncovered = disguise === "invisible-characters" || disguise === "look-alikes";
  pattern.lastIndex = 0;
  for (let match = pattern.exec(before); match; match = pattern.exec(before)) {
    const decoded = decode(match[0], before, match.index);
    if (decoded === undefined || decoded === match[0]) continue;
    text += before.slice(copiedTo, match.index) + decoded;
    copiedTo = match.index + match[0].length;
    changes.push(text.length - decoded.length, text.length, match.index, copiedTo);
    uncovered ||= decoded.length > 3 || ASCII_LETTER.test(decoded);
  }
  return changes.length === 0 ? undefined : { disguise, text: text + before.slice(copiedTo), changes, uncovered };
}

/** Where each change lies in the rewritten text. */
export function* changedRanges({ changes }: Rewrite): Generator<Range> {
  for (let at = 0; at < changes.length; at += FIELDS) yield { start: changes[at] ?? 0, end: changes[at + 1] ?? 0 };
}

/** The part of the text before the rewrite that became this part. It covers whole changes. */
export function rangeBefore({ start, end }: Range, { changes }: Rewrite): Range {
  const first = sourceOf(start, changes);
  return { start: first.start, end: end > start ? sourceOf(end - 1, changes).end : first.start };
}

function sourceOf(index: number, changes: number[]): Range {
  let low = 0;
  let high = changes.length / FIELDS;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((changes[middle * FIELDS] ?? 0) <= index) low = middle + 1;
    else high = middle;
  }
  const [, end = 0, startBefore = 0, endBefore = 0] = low === 0 ? [] : changes.slice((low - 1) * FIELDS, low * FIELDS);
  if (index < end) return { start: startBefore, end: endBefore };
  return { start: endBefore + index - end, end: endBefore + index - end + 1 };
}
