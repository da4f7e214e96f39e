import { readdirSync, statSync } from "node:fs";
import { extname, join, resolve } from "node:path";
import { fileError } from "./read-text.js";

/** The named files, and the files with these extensions under the named folders, each once. */
export function findFiles(paths: readonly string[], extensions: readonly string[]): string[] {
  const files = paths.flatMap((path) => {
    if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return [path];
    const found = filesUnder(path).filter((file) => extensions.includes(extname(file).toLowerCase()));
    if (found.length > 0) return found.sort();
    throw fileError(path, "file/none-found", `this folder holds no ${extensions.join(", ")} file`, "name another");
  });
  return [...new Map(files.map((file) => [resolve(file), file])).values()];
}

function filesUnder(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true })
    .filter(({ name }) => !name.startsWith(".") && name !== "node_modules")
    .flatMap((entry) => (entry.isDirectory() ? filesUnder(join(folder, entry.name)) : join(folder, entry.name)));
}
