import type { Diagnostic, Problem } from "../base/errors.js";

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

/** Where one value stands in a file's text, and where its parts do. */
export interface Outline {
  /** Absent for a block or an empty value, which are best pointed at through their key. */
  span?: Span;
  keySpan?: Span;
  /** By key, or by index in a list. */
  parts?: Map<string, Outline>;
}

export type Span = readonly [start: number, end: number];

/** A YAML text's value. The outline is built only when a problem needs a place. */
export interface ParsedYaml {
  value: unknown;
  outline(): Outline;
}

/** The span of a value or of its key. A path that isn't there ends at its nearest parent. */
export function findSpan(root: Outline, path: readonly (string | number)[], part: "key" | "value"): Span | undefined {
  let node = root;
  for (const step of path) {
    const child = node.parts?.get(String(step));
    if (!child) break;
    node = child;
  }
  return (part === "key" ? node.keySpan : node.span) ?? firstSpan(node);
}

function firstSpan({ keySpan, span, parts }: Outline): Span | undefined {
  const [first] = parts?.values() ?? [];
  return keySpan ?? span ?? (first && firstSpan(first));
}
