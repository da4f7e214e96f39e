import { realpathSync } from "node:fs";
import { dirname } from "node:path";
import { packagePath } from "../core/package-path.js";

/** The bundled set's off-platform labels hold for this scope only. */
export const BUNDLED_SCOPE =
  "A data platform: finding, querying, analysing, charting, importing and managing datasets, and help with the platform itself.";

export const BUNDLED_NOTE = "The bundled cases are model-written and model-labelled. Measure on your own traffic too.";

export function bundledFolder(): string {
  return packagePath("datasets");
}

export function isBundled(files: readonly string[]): boolean {
  return files.every((file) => dirname(realpathSync(file)) === realpathSync(bundledFolder()));
}
