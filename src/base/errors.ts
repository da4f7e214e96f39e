/** What is wrong, why it matters and how to mend it. */
export interface Problem {
  /** `warning` is an advisory. */
  severity: "error" | "warning";
  /** Stable, as `area/name`. */
  code: string;
  message: string;
  why?: string;
  fix: string;
}

/** A problem at its place in a file. Lines and columns count from 1. */
export interface Diagnostic extends Problem {
  file: string;
  line: number;
  column?: number;
  length?: number;
  /** The source line. Absent for data files, whose lines may hold private text. */
  excerpt?: string;
}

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
