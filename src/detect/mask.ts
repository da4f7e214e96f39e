import { checkOptions, LIST, rule } from "../base/check-options.js";
import { maskingDetectors, PHI_PACK } from "./catalog.js";
import type { Span } from "./detector.js";
import { decode } from "./normalise/normalise.js";
import { KnownValues } from "./pii/known-values.js";
import { Placeholders } from "./placeholders.js";
import { runDetectors } from "./run-detectors.js";

export interface MaskOptions {
  /** Detector and pack ids. Default: `phi@v1`. */
  detectors?: readonly string[];
  /** Values that are known to be identifiers, such as the patient's name and numbers. They are masked in any form. */
  known?: readonly (string | number)[];
}

/** Masks the texts of one conversation or job. A value keeps its placeholder from call to call. */
export interface Masker {
  mask(text: string): Promise<string>;
  /** Puts the real values back, except inside a URL. */
  restore(text: string): string;
}

const MAX_KNOWN = 10_000;
const isKnownValue = (value: unknown) =>
  /^.{0,200}$/s.test(`${value}`) && (typeof value === "string" || Number.isSafeInteger(value));
export const isKnownList = (list: unknown): list is (string | number)[] =>
  Array.isArray(list) && list.length <= MAX_KNOWN && list.every(isKnownValue);
export const KNOWN_LIST = `a list of up to ${MAX_KNOWN} strings or whole numbers, each of 200 characters at most`;
const RULES = { detectors: LIST, known: rule(KNOWN_LIST, isKnownList) };

/** What masking remembers within one conversation or route call: the values that it has met, and their placeholders. */
export class MaskMemory {
  readonly placeholders = new Placeholders();
  readonly #known = new KnownValues();

  constructor(known: MaskOptions["known"] = []) {
    for (const value of known) if (/[\p{L}\d]/u.test(`${value}`)) this.#known.give(`${value}`.trim());
  }

  /** Has these values masked wherever they turn up: a record number that had a label here may have none there. */
  learn(text: string, spans: readonly Span[]): void {
    for (const { type, start, end, confidence } of spans) {
      if (end - start < 400) this.#known.learn(type, decode(text.slice(start, end)).text, confidence);
    }
  }

  /** Where given and learnt values stand in a text. */
  findKnown(original: string): Span[] {
    if (this.#known.isEmpty) return [];
    const { text, toOriginal } = decode(original);
    return this.#known.find(text).map((span) => ({ ...span, ...toOriginal(span.start, span.end) }));
  }

  replace(text: string, spans: readonly Span[]): string {
    return this.placeholders.replace(text, [...spans, ...this.findKnown(text)]);
  }
}

function checkedDetectors(owner: string, options: MaskOptions): readonly string[] {
  checkOptions(owner, options, RULES);
  return maskingDetectors(options.detectors ?? [PHI_PACK]);
}

export function createMasker(options: MaskOptions = {}): Masker {
  const detectors = checkedDetectors("createMasker", options);
  const memory = new MaskMemory(options.known);
  return {
    async mask(text) {
      const findings = await runDetectors(text, { detectors });
      const masked = memory.replace(text, findings);
      memory.learn(text, findings);
      return masked;
    },
    restore(text) {
      if (typeof text !== "string") throw new TypeError("restore() reads a string.");
      return memory.placeholders.restore(text);
    },
  };
}

/** The text with its identifiers replaced by placeholders. */
export async function mask(text: string, options: MaskOptions = {}): Promise<string> {
  const findings = await runDetectors(text, { detectors: checkedDetectors("mask", options) });
  if (options.known) return new MaskMemory(options.known).replace(text, findings);
  return findings.length > 0 ? new Placeholders().replace(text, findings) : text;
}
