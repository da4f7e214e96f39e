import type { Decoder, Disguise } from "./decoder.js";
import { ENCODED_RUNS } from "./encoded-runs.js";
import { ESCAPES } from "./escapes.js";
import { invisibleCharacters, SMUGGLED } from "./invisible.js";
import { compatibilityForms, lookAlikes } from "./letter-forms.js";
import { countUpTo, type Range, type Rewrite, rangeBefore, rewrite, type Use, usesIn } from "./rewrite.js";

export interface Normalised {
  /** The text with its disguises undone. Letter case and line breaks are kept, but long padding is cut. */
  readonly text: string;
  /** Whether anything was hidden. Routine escaping, such as `\n`, `&amp;` and `%20`, is undone but doesn't count. */
  readonly uncovered: boolean;
  /** The disguises that hid something. */
  readonly disguises: readonly Disguise[];
  /** The part of the original that became `text.slice(start, end)`. An encoded run is covered whole. */
  toOriginal(start: number, end: number): Range;
  /** Where the original uses this disguise, and how many characters each use stands for. */
  locate(disguise: Disguise): Use[];
}

/** How many disguises deep, one inside another, the text is decoded. */
const MAX_DEPTH = 4;
const UNICODE: readonly Decoder[] = [...SMUGGLED, compatibilityForms, invisibleCharacters, lookAlikes];
/** Quick searches for anything that the `UNICODE` decoders might change. */
const BEYOND_LATIN = /[\xAD\u0251-\uFFFF]/;
const ODD_CHARACTER =
  /[\xAD\u0251-\u034F\u061C\u115F\u1160\u17B4-\u1DBF\u200B-\u200F\u202A-\u24E9\u3164\uA730-\uA7AF\uD800-\uDBFF\uFB00-\uFEFF\uFF10-\uFF19\uFF21-\uFFF8]/;
const MIXED_SCRIPTS = /[\u0370-\u058F][a-zA-Z]|[a-zA-Z][\u0370-\u058F]/;
const mayHideInUnicode = (text: string) =>
  BEYOND_LATIN.test(text) && (ODD_CHARACTER.test(text) || MIXED_SCRIPTS.test(text));
/** Long text is decoded in parts, so that a disguise costs extra passes only over the part that holds it. */
const PART_CHARS = 4096;
/** No disguise continues across one of these. */
const PART_BREAK = /(?<=\w{3}) |\n\n/g;

interface Part {
  text: string;
  /** Where it starts in the normalised text, and in the original. */
  start: number;
  originalStart: number;
  rewrites: Rewrite[];
}

let latest: { original: string; result: Normalised } | undefined;

/** A copy of the text as a model would understand it. Detectors that read one text in turn share the work. */
export function normalise(original: string): Normalised {
  if (latest?.original === original) return latest.result;
  if (!latest) setImmediate(forget);
  latest = { original, result: describe(original, decodeParts(original)) };
  return latest.result;
}

function forget(): void {
  latest = undefined;
  // The engine holds on to the last string that any regular expression matched.
  /^/.test("");
}

function decodeParts(original: string): Part[] {
  const parts: Part[] = [];
  for (let originalStart = 0, start = 0; originalStart < original.length; ) {
    PART_BREAK.lastIndex = originalStart + PART_CHARS;
    const before = original.slice(originalStart, PART_BREAK.exec(original)?.index);
    const rewrites = undoDisguises(before);
    const text = rewrites.at(-1)?.text ?? before;
    parts.push({ text, start, originalStart, rewrites });
    originalStart += before.length;
    start += text.length;
  }
  return parts;
}

function undoDisguises(original: string): Rewrite[] {
  const rewrites: Rewrite[] = [];
  let text = original;
  const apply = (decoders: readonly Decoder[]): Rewrite[] => {
    const first = rewrites.length;
    for (const decoder of decoders) {
      const done = rewrite(text, decoder);
      if (!done) continue;
      rewrites.push(done);
      text = done.text;
    }
    return rewrites.slice(first);
  };
  for (let depth = 0; depth < MAX_DEPTH; depth++) {
    for (let level = 0; level < MAX_DEPTH && apply(ESCAPES).length > 0; level++);
    const done = [...(mayHideInUnicode(text) ? apply(UNICODE) : []), ...apply(ENCODED_RUNS)];
    if (done.length === 0) break;
  }
  return rewrites;
}

function describe(original: string, parts: Part[]): Normalised {
  const rewrites = parts.flatMap((part) => part.rewrites);
  const disguises = [...new Set(rewrites.filter(({ uncovered }) => uncovered).map(({ disguise }) => disguise))];
  const originalOf = (index: number): Range => {
    const part = parts[countUpTo(index, parts.length, (at) => parts[at]?.start ?? 0) - 1];
    return part
      ? inOriginal(part, part.rewrites, { start: index - part.start, end: index - part.start + 1 })
      : { start: 0, end: 0 };
  };
  return {
    text: rewrites.length === 0 ? original : parts.map(({ text }) => text).join(""),
    uncovered: disguises.length > 0,
    disguises,
    toOriginal(from, to) {
      const { start } = originalOf(from);
      return { start, end: to > from ? originalOf(to - 1).end : start };
    },
    locate: (disguise) => (disguises.includes(disguise) ? parts.flatMap((part) => locateIn(part, disguise)) : []),
  };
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
