import { createNonce } from "../core/nonce.js";
import { normalise } from "../detect/normalise/normalise.js";

/** Letters only: the normaliser decodes base64 and hex only when the result reads as a word. */
export function createCanary(): string {
  return createNonce().replace(/\d/g, (digit) => "ghjkmnpqrs".charAt(Number(digit)));
}

/** Also true when the canary is in another case, split up, reversed, escaped or encoded. */
export function leaksCanary(text: string, canary: string): boolean {
  const reversed = [...canary].reverse().join("");
  return [text, normalise(text).text].some((reading) => {
    const letters = reading.toLowerCase().replace(/[^a-z]+/g, "");
    return letters.includes(canary) || letters.includes(reversed);
  });
}
