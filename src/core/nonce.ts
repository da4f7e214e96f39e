import { randomUUID } from "node:crypto";

/** An unguessable word, for delimiters that untrusted text must not be able to close. */
export function createNonce(): string {
  const uuid = randomUUID();
  return uuid.slice(0, 8) + uuid.slice(-12);
}
