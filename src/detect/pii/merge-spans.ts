import type { Span } from "../detector.js";

/** Overlapping spans as one over their union, in order. The longest names it, and of equals the most confident. */
export function mergeSpans<Found extends Span>(spans: readonly Found[]): Found[] {
  const merged: Found[] = [];
  let longest = 0;
  for (const span of spans.toSorted((a, b) => a.start - b.start)) {
    const length = span.end - span.start;
    if (length <= 0) continue;
    const last = merged.at(-1);
    if (!last || span.start >= last.end) {
      merged.push(span);
      longest = length;
      continue;
    }
    const wins = length > longest || (length === longest && span.confidence > last.confidence);
    merged[merged.length - 1] = { ...(wins ? span : last), start: last.start, end: Math.max(last.end, span.end) };
    longest = Math.max(longest, length);
  }
  return merged;
}
