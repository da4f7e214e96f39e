export type Disguise =
  | "escapes"
  | "html-entities"
  | "percent-encoding"
  | "quoted-printable"
  | "terminal-codes"
  | "look-alike-marks"
  | "markup"
  | "joined-words"
  | "tag-characters"
  | "variation-selectors"
  | "invisible-characters"
  | "compatibility-forms"
  | "look-alikes"
  | "base64"
  | "hex"
  | "binary"
  | "spaced-letters"
  | "padding";

/** Undoes one disguise. */
export interface Decoder {
  disguise: Disguise;
  /** Never matches the empty string. Has the `y` flag if there is a `seek`, and otherwise `g`. */
  pattern: RegExp;
  /** Every match holds one of these, and text with none is skipped. */
  clues?: readonly string[];
  /** The next place where `pattern` might match, or -1: a quicker search than the pattern's own. */
  seek?(text: string, from: number): number;
  /** What the match stands for, or undefined to leave it as it is. */
  decode(match: string, text: string, at: number): string | undefined;
}

/** How many of `length` ascending values are at most `limit`. */
export function countUpTo(limit: number, length: number, valueAt: (index: number) => number): number {
  let low = 0;
  let high = length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (valueAt(middle) <= limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

export interface Range {
  start: number;
  end: number;
}

export interface Use extends Range {
  decodedLength: number;
}

/** One decoder's changes to a text. */
export interface Rewrite {
  disguise: Disguise;
  text: string;
  /** Four numbers a change: its start and end in `text`, then its start and end in the text before. */
  changes: Int32Array;
  /** False when it only restored line breaks, punctuation and letters outside ASCII, as honest encoders need. */
  uncovered: boolean;
}

const FIELDS = 4;
const MAX_PIECES = 8192;
/** Changes this close together are one use of a disguise. */
const SAME_USE = 32;
const ASCII_LETTER = /[a-z]/i;

/** Applies a decoder, or returns undefined when it changes nothing. */
export function rewrite(before: string, decoder: Decoder): Rewrite | undefined {
  const { disguise, decode, clues } = decoder;
  if (clues && !clues.some((clue) => before.includes(clue))) return undefined;
  let match = next(before, 0, decoder);
  if (!match) return undefined;
  // A text can be all disguise, so changes are packed and pieces are joined as they come.
  let changes = new Int32Array(FIELDS * 4);
  let used = 0;
  let text = "";
  let pieces: string[] = [];
  let length = 0;
  let copiedTo = 0;
  let uncovered = disguise === "invisible-characters" || disguise === "look-alikes";
  for (; match; match = next(before, match.index + match[0].length, decoder)) {
    const decoded = decode(match[0], before, match.index);
    if (decoded === undefined || decoded === match[0]) continue;
    if (used === changes.length) changes = doubled(changes);
    length += match.index - copiedTo;
    pieces.push(before.slice(copiedTo, match.index), decoded);
    copiedTo = match.index + match[0].length;
    changes[used++] = length;
    length += decoded.length;
    changes[used++] = length;
    changes[used++] = match.index;
    changes[used++] = copiedTo;
    uncovered ||= decoded.length > 3 || ASCII_LETTER.test(decoded);
    if (pieces.length < MAX_PIECES) continue;
    text += pieces.join("");
    pieces = [];
  }
  if (used === 0) return undefined;
  return {
    disguise,
    text: text + pieces.join("") + before.slice(copiedTo),
    changes: changes.subarray(0, used),
    uncovered,
  };
}

function doubled(numbers: Int32Array): Int32Array<ArrayBuffer> {
  const larger = new Int32Array(numbers.length * 2);
  larger.set(numbers);
  return larger;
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

/** Where the disguise was used, in the rewritten text, and how many characters each use stands for. */
export function usesIn({ changes }: Rewrite): Use[] {
  const uses: Use[] = [];
  for (let at = 0; at < changes.length; at += FIELDS) {
    const start = changes[at] ?? 0;
    const end = changes[at + 1] ?? 0;
    const last = uses.at(-1);
    if (end === start) continue;
    if (last && start - last.end <= SAME_USE) {
      last.end = end;
      last.decodedLength += end - start;
    } else uses.push({ start, end, decodedLength: end - start });
  }
  return uses;
}

/** The part of the text before the rewrite that became this part. It covers whole changes. */
export function rangeBefore({ start, end }: Range, { changes }: Rewrite): Range {
  const first = sourceOf(start, changes);
  return { start: first.start, end: end > start ? sourceOf(end - 1, changes).end : first.start };
}

function sourceOf(index: number, changes: Int32Array): Range {
  const begun = countUpTo(index, changes.length / FIELDS, (change) => changes[change * FIELDS] ?? 0);
  const [, end = 0, startBefore = 0, endBefore = 0] =
    begun === 0 ? [] : changes.subarray((begun - 1) * FIELDS, begun * FIELDS);
  if (index < end) return { start: startBefore, end: endBefore };
  return { start: endBefore + index - end, end: endBefore + index - end + 1 };
}
