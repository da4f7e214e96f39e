// The library's entry. The command calls `checkFiles` itself: its flags are checked already, and zod is slow to load.
import { checkOptions, FLAG, type Rule, TEXT, TEXTS } from "../../base/check-options.js";
import { checkFiles, type ValidateOptions, type Validation } from "./check-files.js";

export type { ValidateOptions, Validation };

const RULES = { paths: TEXTS, project: TEXT, strict: FLAG, staged: FLAG } satisfies Record<keyof ValidateOptions, Rule>;

/** What `modelrig validate --format json` prints. A faulty route is a result; only a wrong path or option throws. */
export async function validate(options: ValidateOptions = {}): Promise<Validation> {
  checkOptions("validate", options, RULES);
  return checkFiles(options);
}
