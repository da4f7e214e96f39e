import { canonicalJson } from "./json.js";

/** A 128-bit SHA-256 prefix, in hex, that ignores the order of keys. */
export function digest(value: unknown): string {
  // Not an import: loading crypto is a tenth of a cold `validate`, which seldom needs a digest.
  const { hash } = process.getBuiltinModule("node:crypto");
  return hash("sha256", typeof value === "string" ? value : canonicalJson(value)).slice(0, 32);
}
