import { basename, dirname, join, relative, resolve } from "node:path";
import { InputError, ModelrigError } from "../base/errors.js";
import { fieldsOf } from "../base/json.js";
import { rebaseModerator } from "../base/moderator-name.js";
import { holdsIdentifiers, type RigConfig } from "../base/rig-config.js";
import { PHI_PACK } from "../detect/catalog.js";
import { isFile, isFolder } from "../files/find-files.js";
import { resolveConfig } from "./resolve-config.js";
import { DISK, isRoute, isYaml, mayMention, readProjectFile, readYamlFile, yamlFilesUnder } from "./route-files.js";

export interface Project {
  /** The folder that holds `rig.yaml` and `routes/`. It need not exist. */
  dir: string;
  /** With `phi@v1` added to `mask` when the project or any of its routes is classified `phi` or `pii`. */
  config: RigConfig;
  /** Whether rig.yaml or any route says `classification: phi`. Then no content is kept for review. */
  holdsPhi?: boolean;
  /** `.modelrig`, beside `dir`: receipts, captures, conversations and run logs. */
  stateDir: string;
}

export const DEFAULT_PROJECT = "modelrig";
export const CONFIG_NAMES = ["rig.yaml", "rig.yml"];

/** Throws an `InputError` for a bad `rig.yaml`. `dir` defaults to `./modelrig`; a named one must exist. */
export function loadProject(dir?: string): Project {
  const folder = projectFolder(dir);
  const file = configFileIn(folder);
  const { config, diagnostics } = file
    ? resolveConfig(file, () => readProjectFile(file))
    : { config: {} as RigConfig, diagnostics: [] };
  if (diagnostics.length > 0) throw new InputError(diagnostics);
  if (config.moderator !== undefined) config.moderator = rebaseModerator(config.moderator, folder);
  const classifications = [config.classification, ...routeClassifications(folder)];
  return {
    dir: folder,
    config: withMaskFor(classifications, config),
    ...(classifications.includes("phi") && { holdsPhi: true }),
    stateDir: join(folder, "..", ".modelrig"),
  };
}

let hasWarned = false;

/**
 * For the library. Running with no project is allowed, but a deployment that left its folder behind looks just the same,
 * so the process is told once.
 */
export function loadProjectOrWarn(dir?: string): Project {
  if (dir === undefined && !hasWarned && !isFolder(DEFAULT_PROJECT)) {
    hasWarned = true;
    const effect = `There is no folder ${resolve(DEFAULT_PROJECT)}, so no rules, masking or providers are read from a rig.yaml.`;
    const remedy = "Deploy that folder, or name it with `project`. If you need no rig.yaml, an empty folder says so.";
    process.emitWarning(`${effect} ${remedy}`, { code: "MODELRIG_NO_PROJECT" });
  }
  return loadProject(dir);
}

/** A route that mentions the key and doesn't parse counts as phi: a typing mistake must not turn masking off. */
export function routeClassifications(folder: string, tree = DISK): unknown[] {
  return yamlFilesUnder(join(folder, "routes"), tree)
    .filter((file) => mayMention(file, ["classification"], tree))
    .map((file) => readYamlFile(file, () => tree.read(file)))
    .filter((file) => isRoute(file, true))
    .map(({ document }) => (document ? fieldsOf(document.value).classification : "phi"));
}

/** What the guards read may be what any route reads, so one classified route is enough to mask for the moderator. */
export function withMaskFor(classifications: readonly unknown[], config: RigConfig): RigConfig {
  if (!classifications.some(holdsIdentifiers)) return config;
  return { ...config, mask: { detectors: [...new Set([...(config.mask?.detectors ?? []), PHI_PACK])] } };
}

/** People often name the folder above `modelrig/`. That means the project inside it, never an empty configuration. */
export function projectFolder(dir?: string): string {
  if (dir === undefined) return DEFAULT_PROJECT;
  if (!isFolder(dir)) {
    throw new ModelrigError(
      "project/not-found",
      `There is no folder ${dir}. Name the one that holds rig.yaml and routes/.`,
    );
  }
  const inner = join(dir, DEFAULT_PROJECT);
  return !configFileIn(dir) && (configFileIn(inner) || isFolder(join(inner, "routes"))) ? inner : dir;
}

export function configFileIn(dir: string, tree = DISK): string | undefined {
  const [file, other] = CONFIG_NAMES.map((name) => join(dir, name)).filter(tree.isFile);
  if (other) throw new ModelrigError("project/two-configs", `Both ${file} and ${other} exist. Keep one.`);
  return file;
}

/** The project for a command's ROUTE: the one named, or else the one that holds the route's file, or else the default. */
export function projectFor(nameOrFile: string | undefined, named: string | undefined): Project {
  return (named === undefined && nameOrFile !== undefined && loadEnclosingProject(nameOrFile)) || loadProject(named);
}

/** The project with its state in another folder, as `serve --state-dir` keeps it. A misspelt one would read as no traffic. */
export function withStateDir(project: Project, stateDir: string | undefined): Project {
  if (stateDir === undefined) return project;
  if (!isFolder(stateDir)) throw new ModelrigError("project/not-found", `There is no state folder ${stateDir}.`);
  return { ...project, stateDir };
}

/** The project that holds a route's file. `undefined` for a route's name, and for a file outside every project. */
export function loadEnclosingProject(nameOrFile: string): Project | undefined {
  const folder = isRouteFile(nameOrFile) ? findProjectAbove(nameOrFile) : undefined;
  return folder === undefined ? undefined : loadProject(relative(".", folder) || ".");
}

export function isRouteFile(nameOrFile: string): boolean {
  return /[\\/]/.test(nameOrFile) || (isYaml(nameOrFile) && isFile(nameOrFile));
}

/** The absolute path of the nearest project above a file: a folder with rig.yaml, or a `modelrig` above `routes/`. */
export function findProjectAbove(file: string, tree = DISK): string | undefined {
  let child = resolve(file);
  for (const folder of foldersAbove(file)) {
    if (configFileIn(folder, tree) || (basename(folder) === DEFAULT_PROJECT && basename(child) === "routes"))
      return folder;
    child = folder;
  }
  return undefined;
}

/** Absolute, from the nearest up to the root. */
export function* foldersAbove(file: string): Generator<string> {
  for (let path = resolve(file); dirname(path) !== path; path = dirname(path)) yield dirname(path);
}
