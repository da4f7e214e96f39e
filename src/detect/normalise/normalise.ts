import type { Decoder, Disguise } from "./decoder.js";
import { ENCODED_RUNS } from "./encoded-runs.js";
import { ESCAPES } from "./escapes.js";
import { invisibleCharacters, SMUGGLED } from "./invisible.js";
import { compatibilityForms, lookAlikes } from "./letter-forms.js";
import { changedRanges, type Range, type Rewrite, rangeBefore, rewrite } from "./rewrite.js";

export interface Normalised {
  /** The text with its disguises undone. Letter case and line breaks are kept. */
  readonly text: string;
  /** Whether anything was hidden. Routine escaping, such as `\n`, `&amp;` and `%20`, is undone but doesn't count. */
  readonly uncovered: boolean;
  /** The disguises that hid something. */
  readonly disguises: readonly Disguise[];
  /** The part of the original that became `text.slice(start, end)`. An encoded run is covered whole. */
  toOriginal(start: number, end: number): Range;
  /** Where the original uses this disguise, and how many characters each use stands for. */
  locate(disguise: Disguise): (Range & { decodedLength: number })[];
}

/** How many disguises deep, one inside another, the text is decoded. */
const MAX_DEPTH = 4;
const UNICODE: readonly Decoder[] = [...SMUGGLED, compatibilityForms, invisibleCharacters, lookAlikes];
const MAY_HIDE_IN_UNICODE = /[\u00AD\u0251-\uFFFF]/;

let latest: { original: string; result: Normalised } | undefined;

/** A copy of the text as a model would understand it. Detectors that read one text in turn share the work. */
export function normalise(original: string): Normalised {
  if (latest?.original === original) return latest.result;
  if (!latest) setImmediate(forget);
  latest = { original, result: describe(original, undoDisguises(original)) };
  return latest.result;
}

function forget(): void {
  latest = undefined;
  // The engine holds on to the last string that any regular expression matched.
  /^/.test("");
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
    const done = [...(MAY_HIDE_IN_UNICODE.test(text) ? apply(UNICODE) : []), ...apply(ENCODED_RUNS)];
    if (done.length === 0) break;
  }
  return rewrites;
}

function describe(original: string, rewrites: Rewrite[]): Normalised {
  const disguises = [...new Set(rewrites.filter(({ uncovered }) => uncovered).map(({ disguise }) => disguise))];
  return {
    text: rewrites.at(-1)?.text ?? original,
    uncovered: disguises.length > 0,
    disguises,
    toOriginal: (start, end) => rewrites.reduceRight(rangeBefore, { start, end }),
    locate: (disguise) =>
      rewrites.flatMap((done, index) => {
        if (done.disguise !== disguise) return [];
        const earlier = rewrites.slice(0, index + 1);
        return [...changedRanges(done)]
          .filter(({ start, end }) => end > start)
          .map((range) => ({ ...earlier.reduceRight(rangeBefore, range), decodedLength: range.end - range.start }));
      }),
  };
}
