import { suggest } from "../base/suggest.js";
import { fileError } from "./read-text.js";

export interface Row {
  value: unknown;
  /** A function, because only a row with an error needs its line counted. */
  line(): number;
  /** In YAML, the value with its numbers as they were typed. */
  asTyped?(): unknown;
  /** In CSV, what separates the cells. */
  delimiter?: string;
}

const MAX_ROWS = 1_000_000;

export function checkRowCount(count: number, file: string): void {
  if (count <= MAX_ROWS) return;
  const message = `the file is over the limit of ${MAX_ROWS.toLocaleString("en")} rows`;
  throw fileError(file, "data/too-many-rows", message, "split it, and run the parts apart");
}

/** The message and remedy for the first name that misspells an absent known field. */
export function findMisspelling(names: string[], knownFields: readonly string[]): [string, string] | undefined {
  const absent = knownFields.filter((field) => !names.includes(field));
  for (const name of names) {
    // A dataset's `goal`, which only `simulate` reads, is two edits from `tool`.
    const likely = knownFields.includes(name) || name === "goal" ? undefined : suggest(name, absent);
    if (likely)
      return [`unknown field \`${name}\``, `did you mean \`${likely}\`? If not, give it a more distinct name`];
  }
  return undefined;
}
