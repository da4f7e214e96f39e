import type { Span } from "../detect/detector.js";
import { unescaped } from "../detect/pii/decoded-text.js";

// Shorter values, such as an age, would match ordinary numbers. Longer ones have a shape that is found anywhere.
const MIN_CHARS = 4;
const MAX_CHARS = 64;
const WORD = /[\p{L}\p{N}]+/gu;
const FIRST_WORD = /[\p{L}\p{N}]+/u;
const ENDS_IN_WORD = /^[\p{L}\p{N}]{2}/u;

/** The values that one run has masked, so that a record number found by its label is also masked where it has none. */
export class KnownValues {
  readonly #types = new Map<string, string>();
  readonly #lengthsByFirstWord = new Map<string, Set<number>>();

  learn(text: string, spans: readonly Span[]): void {
    for (const { type, start, end } of spans) {
      const masked = end - start <= MAX_CHARS ? unescaped(text.slice(start, end)).text : "";
      const first = FIRST_WORD.exec(masked);
      const value = masked.slice(first?.index).trimEnd();
      if (!first || value.length < MIN_CHARS) continue;
      this.#types.set(value, this.#types.get(value) ?? type);
      this.#lengthsByFirstWord.set(first[0], (this.#lengthsByFirstWord.get(first[0]) ?? new Set()).add(value.length));
    }
  }

  /** Where a known value stands as whole words. */
  find(original: string): Span[] {
    if (this.#types.size === 0) return [];
    const { text, locate } = unescaped(original);
    const spans: Span[] = [];
    for (const { 0: word, index } of text.matchAll(WORD)) {
      for (const length of this.#lengthsByFirstWord.get(word) ?? []) {
        const end = index + length;
        const type = end <= text.length ? this.#types.get(text.slice(index, end)) : undefined;
        if (!type || ENDS_IN_WORD.test(text.slice(end - 1, end + 1))) continue;
        spans.push({ type, confidence: 0, ...locate(index, end) });
      }
    }
    return spans;
  }
}
