import { existsSync, mkdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ModelrigError } from "../base/errors.js";

/** Writes the whole file or leaves the old one: a kill or a full disk never leaves half a result. */
export function writeFileWhole(file: string, content: string): void {
  const partial = `${file}.${process.pid}.partial`;
  try {
    mkdirSync(dirname(file), { recursive: true });
    try {
      // A file that its owner made private stays private.
      const mode = statSync(file, { throwIfNoEntry: false })?.mode;
      writeFileSync(partial, content, { flush: true, mode });
      renameSync(partial, file);
    } finally {
      rmSync(partial, { force: true });
    }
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
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
  } catch (error) {
    throw writeError(folder, error);
  }
  const ignoreFile = join(stateDir, ".gitignore");
  if (!existsSync(ignoreFile)) writeFileWhole(ignoreFile, "*\n");
  return folder;
}
