import { appendFileSync, statSync } from "node:fs";
import { printable } from "../core/printable.js";

/** GitHub drops a step's whole summary when it is larger. */
const SUMMARY_BYTES = 1024 * 1024;

/** Appends to a GitHub step summary. A failure is a warning: the summary is a copy, and must not change the verdict. */
export function appendStepSummary(file: string, markdown: string): void {
  const warn = (reason: string) =>
    process.stderr.write(`warning[report/no-summary]: Nothing was added to ${printable(file)}: ${reason}.\n`);
  try {
    const used = statSync(file, { throwIfNoEntry: false })?.size ?? 0;
    const addition = used > 0 ? `\n\n${markdown}` : markdown;
    if (used + Buffer.byteLength(addition) > SUMMARY_BYTES) warn("the step summary would pass its limit of 1 MiB");
    else appendFileSync(file, addition);
  } catch (error) {
    warn(`it cannot be written (${(error as NodeJS.ErrnoException).code})`);
  }
}
