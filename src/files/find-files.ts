import { type Dirent, readdirSync, realpathSync, statSync } from "node:fs";
import { extname, join, resolve } from "node:path";
import { fileError, readError } from "./read-text.js";

export interface WalkOptions {
  /** Whether to leave out a file or folder of this name. Default: hidden ones, and node_modules. */
  skips?(name: string): boolean;
  /** With `false`, a link to a folder is listed as a file. */
  followsLinks?: boolean;
  /** With `true`, a folder that cannot be listed is listed as a file. Otherwise it is an error. */
  keepsUnlisted?: boolean;
}

export const isHiddenOrVendored = (name: string) => name.startsWith(".") || name === "node_modules";

/**
 * The files under a folder, sorted. A broken link is among them, so that reading it reports the fault. The glob
 * libraries pass over such links and over folders that they cannot list, which would leave files unchecked and unseen.
 */
export function filesUnder(folder: string, options: WalkOptions = {}): string[] {
  const { skips = isHiddenOrVendored, followsLinks = true, keepsUnlisted = false } = options;
  // Links can form a loop, or lead to one folder twice.
  const visited = new Set<string>();
  const walk = (parent: string): string[] => {
    let entries: Dirent[];
    try {
      if (visited.size === visited.add(realpathSync.native(parent)).size) return [];
      entries = readdirSync(parent, { withFileTypes: true });
    } catch (error) {
      if (keepsUnlisted) return [parent];
      throw readError(parent, error);
    }
    return entries.flatMap((entry) => {
      const path = join(parent, entry.name);
      if (skips(entry.name)) return [];
      if (entry.isDirectory() || (followsLinks && entry.isSymbolicLink() && isFolder(path))) return walk(path);
      return entry.isFile() || entry.isSymbolicLink() ? [path] : [];
    });
  };
  return walk(folder).sort();
}

/** The named files, and the files with these extensions under the named folders, each once. */
export function findFiles(paths: readonly string[], extensions: readonly string[]): string[] {
  const files = paths.flatMap((path) => {
    if (!isFolder(path)) return [path];
    const found = filesUnder(path).filter((file) => extensions.includes(extname(file).toLowerCase()));
    if (found.length > 0) return found;
    throw fileError(path, "file/none-found", `this folder holds no ${extensions.join(", ")} file`, "name another");
  });
  return [...new Map(files.map((file) => [resolve(file), file])).values()];
}

/** False for devices and pipes too, which could be read without end. */
export function isFile(path: string): boolean {
  return stat(path)?.isFile() ?? false;
}

export function isFolder(path: string): boolean {
  return stat(path)?.isDirectory() ?? false;
}

function stat(path: string) {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    // A path through a file, a loop of links or a name that is too long leads to no file either.
    return undefined;
  }
}
