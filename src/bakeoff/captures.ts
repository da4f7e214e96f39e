import { existsSync } from "node:fs";
import { stringify } from "yaml";
import { ModelrigError } from "../base/errors.js";
import { stringifyJson } from "../base/json.js";
import { writeFileWhole } from "../files/write-file.js";
import { isYaml } from "../project/route-files.js";
import type { CapturedCall } from "../store/store.js";

/** How many of a route's latest captures are used, unless the user says. */
export const LATEST_CAPTURES = 1_000;

export async function readCaptures(route: string, stateDir: string, limit = LATEST_CAPTURES): Promise<CapturedCall[]> {
  const { readStore } = await import("../store/store.js");
  return readStore(stateDir, (store) => store.capturedCalls(route, limit));
}

/**
 * Writes captures as a file of cases. A captured answer goes under `captured_answer`, for the person who labels it to read.
 * Under `expected` it would pass for a label, and the old version would be right by definition.
 */
export function exportCaptures(captures: readonly CapturedCall[], file: string): void {
  if (!isYaml(file) && !/\.jsonl$/i.test(file)) {
    throw new ModelrigError("captures/unknown-format", `Captures cannot be written to ${file}. Use .jsonl or .yaml.`);
  }
  if (existsSync(file)) {
    throw new ModelrigError("captures/file-exists", `${file} exists, and may hold labels. Name a new file.`);
  }
  const rows = captures.map(({ id, capture: { answer, ...given } }) => ({
    id,
    ...given,
    captured_answer: answer,
    expected: null,
  }));
  writeFileWhole(file, isYaml(file) ? stringify(rows) : rows.map((row) => `${stringifyJson(row)}\n`).join(""));
}
