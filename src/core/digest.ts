import { hash } from "node:crypto";
import { canonicalJson } from "./json.js";

/** A 128-bit SHA-256 prefix, in hex, that ignores the order of keys. */
export function digest(value: unknown): string {
  return hash("sha256", typeof value === "string" ? value : canonicalJson(value)).slice(0, 32);
}
