import type { Diagnostic, Problem } from "./diagnostic.js";

export type Placer = (problem: Problem, start?: number, end?: number) => Diagnostic;

/** Turns offsets in a file's text into lines, columns and excerpts. Lines are counted on first use. */
export function placeInText(text: string, file: string): Placer {
  let lineStarts: number[] | undefined;
  return (problem, start = 0, end = start) => {
    lineStarts ??= [0, ...Array.from(text.matchAll(/\n/g), ({ index }) => index + 1)];
    let [low, high] = [0, lineStarts.length];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if ((lineStarts[middle] ?? 0) <= start) low = middle;
      else high = middle;
    }
    const lineStart = lineStarts[low] ?? 0;
    const excerpt = text.slice(lineStart, lineStarts[low + 1]).trimEnd();
    const length = Math.max(1, Math.min(end, lineStart + excerpt.length) - start);
    return { ...problem, file, line: low + 1, column: start - lineStart + 1, length, excerpt };
  };
}
