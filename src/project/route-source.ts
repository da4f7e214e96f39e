import { dirname, isAbsolute, join } from "node:path";
import { LIMITS } from "../base/limits.js";
import { isFile } from "../files/find-files.js";
import { readText } from "../files/read-text.js";

export interface TextFile {
  file: string;
  text: string;
}

/** Finds the prompts and schemas that one route names, on disk or in a bundle. `undefined` is a missing file. */
export type RouteSource = (reference: string) => TextFile | undefined;

export function diskSource(routeFile: string): RouteSource {
  return (reference) => {
    const file = referencedPath(routeFile, reference);
    return isFile(file) ? { file, text: readProjectFile(file) } : undefined;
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
