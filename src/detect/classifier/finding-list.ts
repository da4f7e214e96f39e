import { DEFAULT_THRESHOLD, type Span } from "../detector.js";
import type { Normalised } from "../normalise/normalise.js";

export const sigmoid = (value: number) => 1 / (1 + Math.exp(-value));
export const logit = (probability: number) => Math.log(probability / (1 - probability));

/** Every window has a score. Below this one, it is not worth a finding. */
export const LOWEST_REPORTED = 0.5;

interface Scored {
  start: number;
  end: number;
  confidence: number;
}

/** Turns a classifier's overlapping windows, given in the order of their ends, into findings that don't overlap. */
export class FindingList {
  private readonly found: Scored[] = [];
  private readonly normalised: Normalised;

  constructor(normalised: Normalised) {
    this.normalised = normalised;
  }

  add(start: number, end: number, confidence: number): void {
    if (confidence < LOWEST_REPORTED) return;
    const next = { ...this.normalised.toOriginal(start, end), confidence };
    for (let last = this.found.at(-1); last && last.end > next.start; last = this.found.at(-1)) {
      if (Math.min(last.confidence, next.confidence) >= DEFAULT_THRESHOLD) {
        next.start = Math.min(last.start, next.start);
        next.confidence = Math.max(last.confidence, next.confidence);
      } else if (last.confidence >= next.confidence) return;
      this.found.pop();
    }
    this.found.push(next);
  }

  spans(): Span[] {
    return this.found.map(({ start, end, confidence }) => ({
      type: "injection:classifier",
      start,
      end,
      // Rounded down, so that rounding never lifts a score over a threshold.
      confidence: Math.floor(confidence * 1000) / 1000,
    }));
  }
}
