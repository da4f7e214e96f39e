import { countUpTo } from "./count-up-to.js";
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
export function rewrite(before: string, decoder: Decoder): Rewrite | undefined {
const { disguise, decode } = decoder;
  const changes: number[] = [];
  let text = "";
  let copiedTo = 0;
  let uncovered = disguise === "invisible-characters" || disguise === "look-alikes";
  for (let match = next(before, 0, decoder); match; match = next(before, match.index + match[0].length, decoder)) {
    const decoded = decode(match[0], before, match.index);
    if (decoded === undefined || decoded === match[0]) continue;
    text += before.slice(copiedTo, match.index) + decoded;
    copiedTo = match.index + match[0].length;
    changes.push(text.length - decoded.length, text.length, match.index, copiedTo);
    uncovered ||= decoded.length > 3 || ASCII_LETTER.test(decoded);
  }
  return changes.length === 0 ? undefined : { disguise, text: text + before.slice(copiedTo), changes, uncovered };
}

function next(text: string, from: number, { pattern, seek }: Decoder): RegExpExecArray | null {
  if (!seek) {
    pattern.lastIndex = from;
    return pattern.exec(text);
  }
  for (let at = seek(text, from); at !== -1; at = seek(text, at + 1)) {
    pattern.lastIndex = at;
    const match = pattern.exec(text);
    if (match) return match;
  }
  return null;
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
  const begun = countUpTo(index, changes.length / FIELDS, (change) => changes[change * FIELDS] ?? 0);
  const [, end = 0, startBefore = 0, endBefore = 0] = begun === 0 ? [] : changes.slice((begun - 1) * FIELDS, begun * FIELDS);
  if (index < end) return { start: startBefore, end: endBefore };
  return { start: endBefore + index - end, end: endBefore + index - end + 1 };
}
