import type { Diagnostic, Problem } from "../base/errors.js";

/** The keys and list indexes that lead to a value. */
export type Path = readonly (string | number)[];

/** A minified file is one line, which would be repeated in every diagnostic. */
const MAX_EXCERPT_CHARS = 2_000;

/** Places a problem between two offsets of one file's text. */
export type Placer = (problem: Problem, start?: number, end?: number) => Diagnostic;

/** Finds the line of an offset, with the offsets at which that line starts and ends. Lines are counted on first use. */
export function lineFinder(text: string): (offset: number) => { line: number; start: number; end: number } {
  let lineStarts: number[] | undefined;
  return (offset) => {
    lineStarts ??= [0, ...Array.from(text.matchAll(/\n|\r(?!\n)/g), ({ index }) => index + 1)];
    let [low, high] = [0, lineStarts.length];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if ((lineStarts[middle] ?? 0) <= offset) low = middle;
      else high = middle;
    }
    return { line: low + 1, start: lineStarts[low] ?? 0, end: lineStarts[low + 1] ?? text.length };
  };
}

/** Turns offsets in a file's text into lines, columns and excerpts. */
export function placeInText(text: string, file: string): Placer {
  const findLine = lineFinder(text);
  return (problem, start = 0, end = start) => {
    const { line, start: lineStart, end: lineEnd } = findLine(start);
    const place = { ...problem, file, line, column: start - lineStart + 1 };
    if (lineEnd - lineStart > MAX_EXCERPT_CHARS) return place;
    const excerpt = text.slice(lineStart, lineEnd).trimEnd();
    const length = Math.max(1, Math.min(end, lineStart + excerpt.length) - start);
    return { ...place, length, excerpt };
  };
}
