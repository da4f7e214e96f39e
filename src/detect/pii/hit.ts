import type { PiiClass } from "./span-types.js";

/** An identifier's place in the decoded text. */
export interface Hit {
  name: PiiClass;
  start: number;
  end: number;
  confidence: number;
}

/** Where hits coincide, the most confident names the placeholder: a fax number is also shaped like a phone number. */
export const CONFIDENCE = { shape: 0.85, label: 0.9, checksum: 0.95 } as const;
