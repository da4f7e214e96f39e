// One normaliser, at three depths: `decode` for masking, then `normalise` and its `prose` for injection.
import { base64, ENCODED_RUNS } from "./encoded-runs.js";
import { ESCAPES } from "./escapes.js";
import { JOINED_WORDS, markup } from "./markup.js";
import {
  countUpTo,
  type Decoder,
  type Disguise,
  type Range,
  type Rewrite,
  rangeBefore,
  rewrite,
  type Use,
  usesIn,
} from "./rewrite.js";
import { lookAlikeMarks, unicodeDecodersFor } from "./unicode.js";

/** A changed copy of a text, and the way back to the text as given. */
export interface Reading {
  readonly text: string;
  /** The part of the original that became `text.slice(start, end)`. An escape or an encoded run is covered whole. */
  toOriginal(start: number, end: number): Range;
}

export interface Normalised extends Reading {
  /** Whether anything was hidden. Routine escaping, such as `\n`, `&amp;` and `%20`, is undone but doesn't count. */
  readonly uncovered: boolean;
  /** The disguises that hid something. */
  readonly disguises: readonly Disguise[];
  /** Where the original uses this disguise, and how many characters each use stands for. */
  locate(disguise: Disguise): Use[];
  /** What a person sees: no tags, comments or link targets, and joined words set apart. */
  prose(): Reading;
  /** The rest: each tag, comment and link target that holds words, on a line of its own. */
  markupText(): Reading;
}

/** How many disguises deep, one inside another, the text is decoded. */
const MAX_DEPTH = 4;
/** Long text is decoded in parts, so that a disguise costs extra passes only over the part that holds it. */
const PART_CHARS = 4096;
/** No disguise continues across one of these. */
const PART_BREAK = /(?<=\w\w[^\W01]) |\n\n/g;
const TWO_WORDS = /\p{L}{2}[ +_-]\p{L}{1,20}[ +_,-]|[\u0E00-\uD7AF]{4}/u;

interface Part {
  text: string;
  /** Where it starts in the decoded text, and in the original. */
  start: number;
  originalStart: number;
  rewrites: Rewrite[];
}

/**
 * Undoes escapes, transfer encodings, terminal codes, and invisible or look-alike characters. Letter case, line ends,
 * delimiters, spacing and tags stay, so the text's structure can still be read.
 */
export function decode(original: string): Reading {
  return readingOf(original, decodeParts(original, [lookAlikeMarks, base64]));
}

let latest: { original: string; result: Normalised } | undefined;

/**
 * A copy of the text as a model would understand it. Beyond the encodings, it reads hex and spaced letters, and cuts
 * long padding. Detectors that read one text in turn share the work.
 */
export function normalise(original: string): Normalised {
  if (latest?.original === original) return latest.result;
  if (!latest) setImmediate(forget);
  latest = { original, result: describe(original, decodeParts(original, ENCODED_RUNS)) };
  return latest.result;
}

function forget(): void {
  latest = undefined;
  // The engine holds on to the last string that any regular expression matched.
  /^/.test("");
}

function decodeParts(original: string, lastDecoders: readonly Decoder[]): Part[] {
  const parts: Part[] = [];
  for (let originalStart = 0, start = 0; originalStart < original.length; ) {
    PART_BREAK.lastIndex = originalStart + PART_CHARS;
    const before = original.slice(originalStart, PART_BREAK.exec(original)?.index);
    const rewrites = undoDisguises(before, lastDecoders);
    const text = rewrites.at(-1)?.text ?? before;
    parts.push({ text, start, originalStart, rewrites });
    originalStart += before.length;
    start += text.length;
  }
  return parts;
}

function undoDisguises(original: string, lastDecoders: readonly Decoder[]): Rewrite[] {
  const rewrites: Rewrite[] = [];
  const text = () => rewrites.at(-1)?.text ?? original;
  const changes = (decoders: readonly Decoder[]) => rewrites.length < rewrites.push(...rewriteAll(text(), decoders));
  for (let depth = 0; depth < MAX_DEPTH; depth++) {
    for (let level = 0; level < MAX_DEPTH && changes(ESCAPES); level++);
    if (!changes([...unicodeDecodersFor(text()), ...lastDecoders])) break;
  }
  return rewrites;
}

function rewriteAll(text: string, decoders: readonly Decoder[]): Rewrite[] {
  const rewrites: Rewrite[] = [];
  for (const decoder of decoders) {
    const done = rewrite(rewrites.at(-1)?.text ?? text, decoder);
    if (done) rewrites.push(done);
  }
  return rewrites;
}

function readingOf(original: string, parts: Part[]): Reading {
  const originalOf = (index: number): Range => {
    const part = parts[countUpTo(index, parts.length, (at) => parts[at]?.start ?? 0) - 1];
    return part
      ? inOriginal(part, part.rewrites, { start: index - part.start, end: index - part.start + 1 })
      : { start: 0, end: 0 };
  };
  return {
    text: parts.some(({ rewrites }) => rewrites.length > 0) ? parts.map(({ text }) => text).join("") : original,
    toOriginal(from, to) {
      const { start } = originalOf(from);
      return { start, end: to > from ? originalOf(to - 1).end : start };
    },
  };
}

function describe(original: string, parts: Part[]): Normalised {
  const rewrites = parts.flatMap((part) => part.rewrites);
  const disguises = [...new Set(rewrites.filter(({ uncovered }) => uncovered).map(({ disguise }) => disguise))];
  const reading = readingOf(original, parts);
  let prose: Reading | undefined;
  return {
    text: reading.text,
    toOriginal: reading.toOriginal,
    uncovered: disguises.length > 0,
    disguises,
    locate: (disguise) => (disguises.includes(disguise) ? parts.flatMap((part) => locateIn(part, disguise)) : []),
    prose: () => (prose ??= readOn(reading, [markup, ...JOINED_WORDS])),
    markupText: () => readOn(markupTextOf(reading), JOINED_WORDS),
  };
}

function readOn(reading: Reading, decoders: readonly Decoder[]): Reading {
  const rewrites = rewriteAll(reading.text, decoders);
  return {
    text: rewrites.at(-1)?.text ?? reading.text,
    toOriginal(from, to) {
      const { start, end } = rewrites.reduceRight(rangeBefore, { start: from, end: to });
      return reading.toOriginal(start, end);
    },
  };
}

function markupTextOf(reading: Reading): Reading {
  const starts: number[] = [];
  const places: number[] = [];
  let text = "";
  markup.pattern.lastIndex = 0;
  for (const { 0: match, index } of reading.text.matchAll(markup.pattern)) {
    if (!TWO_WORDS.test(match)) continue;
    starts.push(text.length);
    places.push(index);
    text += `${match}\n`;
  }
  const placeOf = (index: number) => {
    const piece = countUpTo(index, starts.length, (at) => starts[at] ?? 0) - 1;
    return (places[piece] ?? 0) + index - (starts[piece] ?? 0);
  };
  return { text, toOriginal: (start, end) => reading.toOriginal(placeOf(start), placeOf(end - 1) + 1) };
}

function locateIn(part: Part, disguise: Disguise): Use[] {
  return part.rewrites.flatMap((done, index) => {
    if (done.disguise !== disguise) return [];
    const rewrites = part.rewrites.slice(0, index + 1);
    return usesIn(done).map((use) => ({ ...use, ...inOriginal(part, rewrites, use) }));
  });
}

function inOriginal({ originalStart }: Part, rewrites: Rewrite[], range: Range): Range {
  const { start, end } = rewrites.reduceRight(rangeBefore, range);
  return { start: originalStart + start, end: originalStart + end };
}
