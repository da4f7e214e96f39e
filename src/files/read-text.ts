import { readFileSync, statSync } from "node:fs";
import { type Diagnostic, InputError } from "../base/errors.js";
import { LIMITS } from "../base/limits.js";

const utf8 = new TextDecoder("utf-8", { fatal: true });

const READ_FAILURES: Record<string, string> = {
  ENOENT: "there is no such file",
  ENOTDIR: "there is no such file",
  EISDIR: "this is a folder, not a file",
  EACCES: "permission to read it is denied",
};

/** Reads a UTF-8 file, without its byte order mark. */
export function readText(file: string, maxBytes: number = LIMITS.dataFileBytes): string {
  return decodeText(readBytes(file, maxBytes), file);
}

export function readBytes(file: string, maxBytes: number = LIMITS.dataFileBytes): Buffer {
  try {
    if (statSync(file).size <= maxBytes) return readFileSync(file);
  } catch (error) {
    throw readError(file, error);
  }
  throw tooLarge(file, maxBytes);
}

export function decodeText(bytes: Uint8Array, file: string, line = 1): string {
  try {
    return utf8.decode(bytes);
  } catch {
    throw fileError(
      file,
      "file/not-utf8",
      "the file is not UTF-8 text",
      'save it as UTF-8 (in Excel: "CSV UTF-8")',
      line,
    );
  }
}

export function readError(file: string, cause: unknown): InputError {
  const { code = "unknown" } = cause as NodeJS.ErrnoException;
  const message = READ_FAILURES[code] ?? `it cannot be read (${code})`;
  return fileError(file, "file/unreadable", message, "check the path and the file's permissions");
}

export function tooLarge(file: string, maxBytes: number): InputError {
  const message = `the file is over the limit of ${maxBytes / 1024 / 1024} MiB`;
  const otherFormat = maxBytes < LIMITS.dataFileBytes ? ", or use JSON Lines for large data" : "";
  return fileError(file, "file/too-large", message, `split it into smaller files${otherFormat}`);
}

export function fileError(file: string, code: string, message: string, fix: string, line = 1): InputError {
  return new InputError([{ severity: "error", code, message, fix, file, line }]);
}

/** The lines of a file, undecoded and without their line feeds. */
export function* byteLines(bytes: Buffer): Generator<Buffer> {
  for (let start = 0; start < bytes.length; ) {
    const newline = bytes.indexOf(0x0a, start);
    const end = newline < 0 ? bytes.length : newline;
    yield bytes.subarray(start, end);
    start = end + 1;
  }
}

/** `undefined` when `read` finds the user's file at fault. */
export function orUndefined<T>(read: () => T, onError?: (diagnostics: readonly Diagnostic[]) => void): T | undefined {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    onError?.(error.diagnostics);
    return undefined;
  }
}

/** For parsing a data file, which may hold a patient's record: a syntax error keeps its place, and quotes nothing. */
export function withoutQuoting<T>(parse: () => T): T {
  try {
    return parse();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    throw new InputError(
      error.diagnostics.map(({ excerpt: _line, ...diagnostic }) =>
        mayQuote(diagnostic) ? { ...diagnostic, message: "the file is not valid JSON or YAML" } : diagnostic,
      ),
    );
  }
}

/** Most messages of the YAML parser can quote the text. Ours, and its one about tabs, are known by their first words. */
function mayQuote({ code, message }: Diagnostic): boolean {
  return (
    (code === "file/syntax" || code === "file/aliases") && !/^(?:the file|this|a key|a second|Tabs)\b/.test(message)
  );
}
