import { DEFAULT_THRESHOLD, type Span } from "../detector.js";
import type { Range } from "../normalise/rewrite.js";

export const sigmoid = (value: number) => 1 / (1 + Math.exp(-value));
export const logit = (probability: number) => Math.log(probability / (1 - probability));

/** Every passage has a score. Below this one, it is not worth a finding. */
const LOWEST_REPORTED = 0.5;

export interface Scored extends Range {
  confidence: number;
}

/** Turns a classifier's overlapping passages into findings that don't overlap. */
export function findingsFrom(passages: readonly Scored[], includeBest = false): Span[] {
  const best = passages.reduce((most, next) => (next.confidence > (most?.confidence ?? -1) ? next : most), passages[0]);
  const reported = passages.filter(
    (passage) => passage.confidence >= LOWEST_REPORTED || (includeBest && passage === best),
  );
  const found: Scored[] = [];
  for (const passage of reported.sort((a, b) => a.end - b.end)) addTo(found, { ...passage });
  return found.map(({ start, end, confidence }) => ({
    type: "injection:classifier",
    start,
    end,
    confidence: roundDown(confidence),
  }));
}

/** To three digits, so that low scores keep their order. Down, so that rounding never lifts one over a threshold. */
function roundDown(confidence: number): number {
  const scale = 10 ** (2 - Math.floor(Math.log10(confidence)));
  return Number.isFinite(scale) ? Math.floor(confidence * scale) / scale : 0;
}

/** Passages that would be acted on are joined. Of any other two that overlap, the stronger stays. */
function addTo(found: Scored[], next: Scored): void {
  for (let last = found.at(-1); last && last.end > next.start; last = found.at(-1)) {
    if (Math.min(last.confidence, next.confidence) >= DEFAULT_THRESHOLD) {
      next.start = Math.min(last.start, next.start);
      next.confidence = Math.max(last.confidence, next.confidence);
    } else if (last.confidence >= next.confidence) return;
    found.pop();
  }
  found.push(next);
}
