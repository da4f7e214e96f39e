import { basename, dirname, resolve } from "node:path";
import { configFileIn, DEFAULT_PROJECT } from "./load-project.js";

/** The absolute path of the nearest project above a file: a folder with rig.yaml, or a `modelrig` above `routes/`. */
export function projectOf(file: string): string | undefined {
  let child = resolve(file);
  for (const folder of foldersAbove(file)) {
    if (configFileIn(folder) || (basename(folder) === DEFAULT_PROJECT && basename(child) === "routes")) return folder;
    child = folder;
  }
  return undefined;
}

/** Absolute, from the nearest up to the root. */
export function* foldersAbove(file: string): Generator<string> {
  for (let path = resolve(file); dirname(path) !== path; path = dirname(path)) yield dirname(path);
}
