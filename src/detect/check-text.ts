import { ModelrigError } from "../core/errors.js";
import { LIMITS } from "../core/limits.js";

/** Refuses what the detectors cannot read whole. */
export function checkText(text: string): void {
  if (typeof text !== "string") throw new TypeError("Detectors read a string. Decode bytes and streams first.");
  if (text.length > LIMITS.textChars) {
    throw new ModelrigError("detect/too-large", `The text is over the limit of ${LIMITS.textChars} characters.`);
  }
}
