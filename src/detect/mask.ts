import { notBuilt } from "../core/not-built.js";
import type { Span } from "./detector.js";

/** Replaces spans of one text. One masker gives equal values the same placeholder in every text that it sees. */
export type Masker = (text: string, spans: readonly Span[]) => string;

export function createMasker(): Masker {
  return notBuilt();
}

/** The text with what these PII detectors find replaced by placeholders. Default: `safe-harbor@v1`. */
export async function mask(text: string, options: { detectors?: readonly string[] } = {}): Promise<string> {
  return notBuilt(text, options);
}
