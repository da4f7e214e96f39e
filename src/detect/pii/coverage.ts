import type { PiiClass } from "./span-types.js";

export interface IdentifierClass {
  /** Its letter in 45 CFR 164.514(b)(2)(i). */
  letter: string;
  name: string;
  /** The in-process detectors that look for it. */
  detectors: readonly PiiClass[];
  /** Present when some or all of the class is free text, which only a sidecar finds: names that part. */
  needsSidecar?: string;
}

/** The 18 Safe Harbor classes. One with neither detectors nor a sidecar is out of scope. */
export const IDENTIFIER_CLASSES: readonly IdentifierClass[] = [
  { letter: "A", name: "names", detectors: [], needsSidecar: "names" },
  { letter: "B", name: "places", detectors: ["zip"], needsSidecar: "street addresses and towns" },
  { letter: "C", name: "dates, ages over 89", detectors: ["date"] },
  { letter: "D", name: "phone numbers", detectors: ["phone"] },
  { letter: "E", name: "fax numbers", detectors: ["fax"] },
  { letter: "F", name: "email addresses", detectors: ["email"] },
  { letter: "G", name: "Social Security numbers", detectors: ["ssn"] },
  { letter: "H", name: "medical record numbers", detectors: ["mrn"] },
  { letter: "I", name: "health plan numbers", detectors: ["health-plan"] },
  { letter: "J", name: "account numbers", detectors: ["account", "card"] },
  { letter: "K", name: "licence numbers", detectors: ["license"] },
  { letter: "L", name: "vehicle identifiers", detectors: ["vehicle"] },
  { letter: "M", name: "device identifiers", detectors: ["device"] },
  { letter: "N", name: "URLs", detectors: ["url"] },
  { letter: "O", name: "IP addresses", detectors: ["ip"] },
  { letter: "P", name: "biometrics", detectors: [] },
  { letter: "Q", name: "full-face photos", detectors: [] },
  { letter: "R", name: "other unique codes", detectors: [] },
];
