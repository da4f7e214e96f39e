import { basename, dirname, relative, resolve } from "node:path";
import { configFileIn, DEFAULT_PROJECT, loadProject, type Project } from "./load-project.js";
import { isYaml } from "./route-files.js";
import { isFile } from "./route-source.js";

/** The project for a command's ROUTE: the one named, or else the one that holds the route's file, or else the default. */
export function projectFor(nameOrFile: string | undefined, named: string | undefined): Project {
  return (named === undefined && nameOrFile !== undefined && homeOf(nameOrFile)) || loadProject(named);
}

/** The project that holds a route's file. `undefined` for a route's name, and for a file outside every project. */
export function homeOf(nameOrFile: string): Project | undefined {
  const folder = isRouteFile(nameOrFile) ? projectOf(nameOrFile) : undefined;
  return folder === undefined ? undefined : loadProject(relative(".", folder) || ".");
}

export function isRouteFile(nameOrFile: string): boolean {
  return /[\\/]/.test(nameOrFile) || (isYaml(nameOrFile) && isFile(nameOrFile));
}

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
