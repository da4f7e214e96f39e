import { appendFileSync, existsSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { ModelrigError } from "../base/errors.js";
import { loadAtomicWriter } from "./lazy-libraries.cjs";

/** Writes the whole file or leaves the old one: a kill or a full disk never leaves half a result. */
export function writeFileWhole(file: string, content: string | Iterable<string>): void {
  const fill = (temporary: string) => {
    for (const piece of typeof content === "string" ? [content] : content) appendFileSync(temporary, piece);
  };
  writing(file, () => {
    mkdirSync(dirname(file), { recursive: true });
    // The library makes one `write` call, and takes no notice when a filling disk accepts only part of it.
    loadAtomicWriter().sync(file, "", { tmpfileCreated: fill });
  });
}

/** Runs `write`, and turns its failure into an error that names the file and the remedy. */
export function writing<T>(file: string, write: () => T): T {
  try {
    return write();
  } catch (error) {
    throw writeError(file, error);
  }
}

export function writeError(file: string, cause: unknown): ModelrigError {
  const { code } = cause as NodeJS.ErrnoException;
  const remedy = code === "ENOSPC" ? "The disk is full." : "Check the path and its permissions.";
  return new ModelrigError("file/unwritable", `Cannot write ${file} (${code}). ${remedy}`);
}

/** Makes a folder under the project's state folder, which is private to its owner and hidden from git. */
export function stateFolder(stateDir: string, ...parts: string[]): string {
  const folder = join(stateDir, ...parts);
  writing(folder, () => mkdirSync(folder, { recursive: true, mode: 0o700 }));
  const ignoreFile = join(stateDir, ".gitignore");
  if (!existsSync(ignoreFile)) writeFileWhole(ignoreFile, "*\n");
  return folder;
}
