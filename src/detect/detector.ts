import { ModelrigError } from "../base/errors.js";
import { LIMITS } from "../base/limits.js";
import type { Source } from "../base/screen-policy.js";

/** Positions, never text. Offsets are UTF-16 code units into the text as given, end exclusive. */
export interface Span {
  /** `injection:<kind>` or `pii:<class>`. */
  type: string;
  start: number;
  end: number;
  /** At 0.8 and above a finding is meant to be acted on, whatever its detector. */
  confidence: number;
  /** The pattern rule that matched, for `except` lists. */
  rule?: string;
}

export interface Finding extends Span {
  detector: string;
}

export interface ScanContext {
  /** A request to the assistant is normal in `proxy_user` and `variable` text, and an injection elsewhere. */
  source: Source;
  /** Pattern rules that are turned off. Their findings support no other finding. */
  except?: readonly string[];
  /** Asks a classifier to report its best passage, however low that scores. */
  includeBest?: boolean;
  /** For a pass that several catalog entries share: the span types that will be kept, so that it can skip other work. */
  types?: ReadonlySet<string>;
}

/** Whether text from this source is a caller's own words. */
export const isMessage = (source: Source): boolean => source === "proxy_user" || source === "variable";

/** A detector finds; it never decides. */
export interface Detector {
  id: string;
  scan(text: string, context: ScanContext): Span[] | Promise<Span[]>;
}

export const DEFAULT_THRESHOLD = 0.8;

/** Refuses what the detectors cannot read whole. */
export function checkText(text: string): void {
  if (typeof text !== "string") throw new TypeError("Detectors read a string. Decode bytes and streams first.");
  if (text.length > LIMITS.textChars) {
    throw new ModelrigError("detect/too-large", `The text is over the limit of ${LIMITS.textChars} characters.`);
  }
}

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
