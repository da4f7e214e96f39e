import { dirname, isAbsolute, join } from "node:path";
import type { Diagnostic } from "../base/errors.js";
import { isRecord } from "../base/json.js";
import { LIMITS } from "../base/limits.js";
import { filesUnder, isFile, isFolder } from "../files/find-files.js";
import { parseSource, type SourceDocument } from "../files/read-document.js";
import { fileError, orUndefined, readText } from "../files/read-text.js";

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

/** A YAML file that may be a route. It has no `document` when it cannot be read or parsed. */
export interface YamlFile {
  file: string;
  text: string;
  document?: SourceDocument;
  diagnostics: Diagnostic[];
}

const ROUTE_KEYS = ["route", "candidates", "prompt", "schema", "grounding", "screen", "classification", "require"];
/** Keys of cases, scenarios and JSON Schemas, which people keep beside their routes. */
const OTHER_KEYS = ["cases", "attacks", "plan", "type", "properties", "$ref", "$defs", "anyOf", "oneOf", "allOf"];

/** In text that does not parse: a name at the top level, or a list of candidates anywhere. */
const BROKEN_ROUTE = /^route: +[\w"']|\bcandidates"?:[\s[{"-]{1,80}(?:provider|model)\b/m;

/** Room for a hundred tools with their schemas inline. Explaining the faults of a larger file takes seconds. */
const MAX_SETTINGS_CHARS = 500_000;

export const isYaml = (file: string) => /\.ya?ml$/i.test(file);

/** The YAML files in a folder and below it, in order, leaving out hidden entries and node_modules. */
export function yamlFilesUnder(folder: string, tree = DISK): string[] {
  return tree.filesUnder(folder).filter(isYaml);
}

export function readYamlFile(file: string, read = () => readProjectFile(file)): YamlFile {
  const yaml: YamlFile = { file, text: "", diagnostics: [] };
  yaml.document = orUndefined(
    () => {
      yaml.text = read();
      return parseSettings(yaml.text, file);
    },
    (diagnostics) => yaml.diagnostics.push(...diagnostics),
  );
  return yaml;
}

/** Parses a route file or rig.yaml. */
export function parseSettings(text: string, file: string): SourceDocument {
  if (text.length <= MAX_SETTINGS_CHARS) return parseSource(text, file);
  const message = `the file is over the limit of ${MAX_SETTINGS_CHARS} characters`;
  throw fileError(file, "file/too-large", message, "move long schemas into files of their own");
}

/** Lets a search skip a file without parsing it. True for a file that cannot be read, so that its error is reported. */
export function mayMention(file: string, words: readonly string[], tree = DISK): boolean {
  const text = orUndefined(() => tree.read(file));
  return text === undefined || words.some((word) => text.includes(word));
}

/** In a project's routes/, a file is a route unless it is plainly something else. Elsewhere it must look like one. */
export function isRoute({ text, document }: YamlFile, isInRoutes: boolean): boolean {
  // A text too long to be parsed as a route is most likely a list of cases.
  if (!document) return (isInRoutes && text.length <= MAX_SETTINGS_CHARS) || BROKEN_ROUTE.test(text);
  const { value } = document;
  if (Array.isArray(value)) return isInRoutes && value.some((item) => isRecord(item) && "candidates" in item);
  const keys = Object.keys(isRecord(value) ? value : {});
  const routeKeys = ROUTE_KEYS.filter((key) => keys.includes(key));
  if (keys.includes("candidates") && routeKeys.length > 1) return true;
  if (OTHER_KEYS.some((key) => keys.includes(key))) return false;
  return isInRoutes || (typeof Object(value).route === "string" && (routeKeys.length > 1 || keys.length === 1));
}
