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
}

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
