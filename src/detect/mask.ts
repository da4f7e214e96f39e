import { checkOptions, LIST } from "../base/check-options.js";
import { ModelrigError } from "../base/errors.js";
import { resolveDetectors } from "./catalog.js";
import type { Span } from "./detector.js";
import { checkText } from "./detector.js";
import { unescaped } from "./pii/decoded-text.js";
import { fitToJson } from "./pii/fit-to-json.js";
import { mergeSpans } from "./pii/merge-spans.js";

/** Replaces spans of one text. One masker gives equal values the same placeholder in every text that it sees. */
export type Masker = (text: string, spans: readonly Span[]) => string;

export function createMasker(): Masker {
  const placeholdersByType = new Map<string, { name: string; byValue: Map<string, string> }>();

  const placeholderFor = (type: string, value: string) => {
    let known = placeholdersByType.get(type);
    if (!known) {
      known = { name: type.replace(/^pii:/, "").replace(/\W/g, "_").toUpperCase(), byValue: new Map() };
      placeholdersByType.set(type, known);
    }
    const { name, byValue } = known;
    let placeholder = byValue.get(value);
    if (placeholder === undefined) {
      placeholder = byValue.size === 0 ? `[${name}]` : `[${name}_${byValue.size + 1}]`;
      byValue.set(value, placeholder);
    }
    return placeholder;
  };

  return (text, spans) => {
    if (spans.length === 0) return text;
    let masked = "";
    let copied = 0;
    for (const { type, start, end, quote = "" } of fitToJson(text, mergeSpans(spans))) {
      masked +=
        text.slice(copied, start) + quote + placeholderFor(type, unescaped(text.slice(start, end)).text) + quote;
      copied = end;
    }
    return masked + text.slice(copied);
  };
}

let finder: typeof import("./pii/find-identifiers.js") | undefined;

/** The text with what these PII detectors find replaced by placeholders. Default: `safe-harbor@v1`. */
export async function mask(text: string, options: { detectors?: readonly string[] } = {}): Promise<string> {
  checkOptions("mask", options, { detectors: LIST });
  checkText(text);
  const types = options.detectors && piiTypesOf(options.detectors);
  finder ??= await import("./pii/find-identifiers.js");
  const spans = finder.findIdentifiers(text);
  return createMasker()(text, types ? spans.filter(({ type }) => types.has(type)) : spans);
}

/** Throws if these detectors would mask nothing. */
export function piiTypesOf(detectors: readonly string[]): Set<string> {
  const entries = resolveDetectors(detectors).filter(({ kind }) => kind === "pii");
  if (entries.length === 0) {
    throw new ModelrigError("mask/no-detector", "Masking needs a PII detector: add `safe-harbor@v1` or `scrub@v1`.");
  }
  return new Set(entries.map(({ id }) => id.replace(/@.*/, "")));
}
