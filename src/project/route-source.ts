import { dirname, isAbsolute, join } from "node:path";
import { LIMITS } from "../base/limits.js";
import { filesUnder, isFile, isFolder } from "../files/find-files.js";
import { readText } from "../files/read-text.js";

export interface TextFile {
  file: string;
  text: string;
}

/** Finds the prompts and schemas that one route names, on disk or in a bundle. `undefined` is a missing file. */
export type RouteSource = (reference: string) => TextFile | undefined;

/** Where a project's files are read from: the disk, or git's index. */
export interface FileTree {
  isFile(path: string): boolean;
  isFolder(path: string): boolean;
  read(file: string): string;
  /** None when there is no such folder. `skips` is as for `filesUnder`. */
  filesUnder(folder: string, skips?: (name: string) => boolean): string[];
}

export const DISK: FileTree = {
  isFile,
  isFolder,
  read: readProjectFile,
  filesUnder: (folder, skips) => (isFolder(folder) ? filesUnder(folder, { skips }) : []),
};

export function diskSource(routeFile: string, tree = DISK): RouteSource {
  return (reference) => {
    const file = referencedPath(routeFile, reference);
    return tree.isFile(file) ? { file, text: tree.read(file) } : undefined;
  };
}

/** A path written on Windows means the same file everywhere. */
export function referencedPath(routeFile: string, reference: string): string {
  const path = reference.replaceAll("\\", "/");
  return isAbsolute(path) ? path : join(dirname(routeFile), path);
}

export function readProjectFile(file: string): string {
  return readText(file, LIMITS.yamlFileBytes);
}
