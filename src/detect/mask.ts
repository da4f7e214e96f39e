import { checkOptions, LIST } from "../base/check-options.js";
import { maskingDetectors } from "./catalog.js";
import { detect } from "./detect.js";
import { mergeSpans, type Span } from "./detector.js";
import { unescaped } from "./pii/decoded-text.js";
import { fitToJson } from "./pii/fit-to-json.js";

/** Gives equal values the same placeholder in every text that it sees. */
export class Placeholders {
  readonly #byType = new Map<string, { name: string; byValue: Map<string, string> }>();

  /** The text with a placeholder in place of each span. */
  replace(text: string, spans: readonly Span[]): string {
    if (spans.length === 0) return text;
    let masked = "";
    let copied = 0;
    for (const { type, start, end, quote = "" } of fitToJson(text, mergeSpans(spans))) {
      masked += text.slice(copied, start) + quote + this.#for(type, unescaped(text.slice(start, end)).text) + quote;
      copied = end;
    }
    return masked + text.slice(copied);
  }

  #for(type: string, value: string): string {
    let known = this.#byType.get(type);
    if (!known) {
      known = { name: type.replace(/^pii:/, "").replace(/\W/g, "_").toUpperCase(), byValue: new Map() };
      this.#byType.set(type, known);
    }
    const { name, byValue } = known;
    let placeholder = byValue.get(value);
    if (placeholder === undefined) {
      placeholder = byValue.size === 0 ? `[${name}]` : `[${name}_${byValue.size + 1}]`;
      byValue.set(value, placeholder);
    }
    return placeholder;
  }
}

export interface MaskOptions {
  /** Detector and pack ids. Default: `safe-harbor@v1`. */
  detectors?: readonly string[];
}

/** Masks the texts of one conversation or job. A value keeps its placeholder from call to call. */
export interface Masker {
  mask(text: string): Promise<string>;
}

export function createMasker(options: MaskOptions = {}): Masker {
  checkOptions("mask", options, { detectors: LIST });
  const detectors = maskingDetectors(options.detectors ?? ["safe-harbor@v1"]);
  const placeholders = new Placeholders();
  return { mask: async (text) => placeholders.replace(text, await detect(text, { detectors })) };
}

/** The text with what these PII detectors find replaced by placeholders. */
export async function mask(text: string, options: MaskOptions = {}): Promise<string> {
  return createMasker(options).mask(text);
}
