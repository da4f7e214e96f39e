import { createRequire } from "node:module";
import { dirname, join } from "node:path";

/** A file that ships with the package. Resolving our own name works from src/ and from any chunk of dist/. */
export function packagePath(...parts: string[]): string {
  return join(dirname(createRequire(import.meta.url).resolve("modelrig/package.json")), ...parts);
}
