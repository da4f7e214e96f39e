import type { Diagnostic } from "./diagnostic.js";

/** A failure that the caller can mend. The message names the remedy and never quotes screened text. */
export class ModelrigError extends Error {
  override readonly name: string = "ModelrigError";
  readonly code: string;

  constructor(code: string, message: string) {
    super(message);
    this.code = code;
  }
}

/** One or more problems in the user's files, each with its place. */
export class InputError extends ModelrigError {
  override readonly name = "InputError";
  readonly diagnostics: readonly Diagnostic[];

  constructor(diagnostics: readonly Diagnostic[]) {
    super(
      diagnostics[0]?.code ?? "input/invalid",
      diagnostics.map(({ file, line, message, fix }) => `${file}:${line}: ${message} (${fix})`).join("\n"),
    );
    this.diagnostics = diagnostics;
  }
}
