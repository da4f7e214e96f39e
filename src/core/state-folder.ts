import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { writeError, writeFileWhole } from "./write-file.js";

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
