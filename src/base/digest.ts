import { createHash, hash, randomUUID } from "node:crypto";
import { canonicalJson } from "./json.js";

/** A 128-bit SHA-256 prefix, in hex, that ignores the order of keys. */
export function digest(value: unknown): string {
  return hash("sha256", typeof value === "string" ? value : canonicalJson(value)).slice(0, 32);
}

/** The digest of the text that these pieces make. No piece may end in half a character. */
export function digestPieces(pieces: Iterable<string>): string {
  const whole = createHash("sha256");
  for (const piece of pieces) whole.update(piece);
  return whole.digest("hex").slice(0, 32);
}

/** An unguessable word, for delimiters that untrusted text must not be able to close. */
export function createNonce(): string {
  const uuid = randomUUID();
  return uuid.slice(0, 8) + uuid.slice(-12);
}
