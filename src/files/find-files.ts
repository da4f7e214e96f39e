import { readdirSync, realpathSync, statSync } from "node:fs";
import { extname, join, resolve } from "node:path";
import { fileError, readError } from "./read-text.js";

/** The named files, and the files with these extensions under the named folders, each once. */
export function findFiles(paths: readonly string[], extensions: readonly string[]): string[] {
  const files = paths.flatMap((path) => {
    if (!isFolder(path)) return [path];
    const found = filesUnder(path, new Set()).filter((file) => extensions.includes(extname(file).toLowerCase()));
    if (found.length > 0) return found.sort();
    throw fileError(path, "file/none-found", `this folder holds no ${extensions.join(", ")} file`, "name another");
  });
  return [...new Map(files.map((file) => [resolve(file), file])).values()];
}

/** Follows links, since skipping one would leave cases out unseen. `seen` ends a loop of them. */
function filesUnder(folder: string, seen: Set<string>): string[] {
  const real = realpathSync(folder);
  if (seen.has(real)) return [];
  seen.add(real);
  return reading(folder, () => readdirSync(folder))
    .filter((name) => !name.startsWith(".") && name !== "node_modules")
    .map((name) => join(folder, name))
    .flatMap((path) => (isFolder(path) ? filesUnder(path, seen) : path));
}

function isFolder(path: string): boolean {
  return reading(path, () => statSync(path, { throwIfNoEntry: false }))?.isDirectory() === true;
}

function reading<T>(path: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw readError(path, error);
  }
}
