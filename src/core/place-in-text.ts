import type { Diagnostic, Problem } from "./diagnostic.js";

/** A minified file is one line, which would be repeated in every diagnostic. */
const MAX_EXCERPT_CHARS = 2_000;

export type Placer = (problem: Problem, start?: number, end?: number) => Diagnostic;

/** Turns offsets in a file's text into lines, columns and excerpts. Lines are counted on first use. */
export function placeInText(text: string, file: string): Placer {
  let lineStarts: number[] | undefined;
  return (problem, start = 0, end = start) => {
    lineStarts ??= [0, ...Array.from(text.matchAll(/\n|\r(?!\n)/g), ({ index }) => index + 1)];
    let [low, high] = [0, lineStarts.length];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if ((lineStarts[middle] ?? 0) <= start) low = middle;
      else high = middle;
    }
    const lineStart = lineStarts[low] ?? 0;
    const lineEnd = lineStarts[low + 1] ?? text.length;
    const place = { ...problem, file, line: low + 1, column: start - lineStart + 1 };
    if (lineEnd - lineStart > MAX_EXCERPT_CHARS) return place;
    const excerpt = text.slice(lineStart, lineEnd).trimEnd();
    const length = Math.max(1, Math.min(end, lineStart + excerpt.length) - start);
    return { ...place, length, excerpt };
  };
}
