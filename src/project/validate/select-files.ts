import { existsSync } from "node:fs";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { cached } from "../../base/collections.js";
import { ModelrigError } from "../../base/errors.js";
import {
  CONFIG_NAMES,
  configFileIn,
  DEFAULT_PROJECT,
  findProjectAbove,
  foldersAbove,
  projectFolder,
} from "../load-project.js";
import { PROOF_SUFFIX } from "../proof.js";
import {
  type FileTree,
  isRoute,
  isYaml,
  mayMention,
  readYamlFile,
  referencedPath,
  type YamlFile,
  yamlFilesUnder,
} from "../route-files.js";

/** Where a file belongs. */
export interface Location {
  /** The project whose rig.yaml applies. A file outside every project goes by the default one. */
  project: string;
  /** The `routes` folder above the file, within which names must differ. */
  routesFolder?: string;
  isInProjectRoutes: boolean;
}

/** What one run of `validate` knows about the files around it, each read once. Paths are absolute. */
export interface Workspace {
  project: string;
  tree: FileTree;
  read(path: string): YamlFile;
  locate(path: string): Location;
  /** The path as diagnostics give it: from the working folder, when it lies inside. */
  show(path: string): string;
}

export function openWorkspace(tree: FileTree, projectDir?: string): Workspace {
  const project = resolve(projectFolder(projectDir));
  const here = join(resolve(), sep);
  const files = new Map<string, YamlFile>();
  const locations = new Map<string, Location>();
  const show = (path: string) => (path.startsWith(here) ? relative(here, path) : path);

  const findLocation = (path: string): Location => {
    const above = [...foldersAbove(path)];
    const own = findProjectAbove(path, tree) ?? project;
    const isInProjectRoutes = above.includes(join(own, "routes"));
    const routesFolder = isInProjectRoutes
      ? join(own, "routes")
      : above.slice(0, 3).find((each) => basename(each) === "routes");
    return { project: own, routesFolder, isInProjectRoutes };
  };

  return {
    project,
    tree,
    show,
    read: (path) => cached(files, path, () => readYamlFile(show(path), () => tree.read(show(path)))),
    locate: (path) => cached(locations, dirname(path), () => findLocation(path)),
  };
}

/** Paths are absolute. */
export interface Selection {
  routes: Map<string, YamlFile>;
  configs: Set<string>;
  /** Files that the user named, which are not routes and which no route uses. */
  skipped: string[];
}

/** What to check for these files and folders. `staged` files may be deleted, and are never reported as skipped. */
export function selectFiles(workspace: Workspace, paths: readonly string[], staged?: readonly string[]): Selection {
  const { isFile, isFolder } = workspace.tree;
  const selection: Selection = { routes: new Map(), configs: new Set(), skipped: [] };
  const others = new Set<string>();

  const addIfRoute = (path: string, isInRoutes: boolean) => {
    const yaml = workspace.read(path);
    // An unreadable file may be a route, so it is reported. Under `--staged` it is not, as a commit can hold any file.
    const isUnreadable = yaml.text === "" && !yaml.document && !staged;
    const wanted = isUnreadable || isRoute(yaml, isInRoutes || workspace.locate(path).isInProjectRoutes);
    if (wanted) selection.routes.set(path, yaml);
    return wanted;
  };
  const addFolder = (folder: string): number => {
    const inRoutes = [folder, join(folder, "routes")].filter((path) => basename(path) === "routes");
    return yamlFilesUnder(folder, workspace.tree).filter((path) => {
      if (!isConfig(path)) return addIfRoute(path, inRoutes.includes(workspace.locate(path).routesFolder ?? ""));
      selection.configs.add(path);
      return false;
    }).length;
  };
  const addFile = (path: string) => {
    if (isConfig(path)) {
      // Its providers decide whether the project's routes load.
      if (isFile(path)) selection.configs.add(path);
      addFolder(join(dirname(path), "routes"));
    } else if (!(isYaml(path) && isFile(path) && addIfRoute(path, false))) {
      others.add(path);
    }
  };

  if (paths.length === 0 && !staged && addFolder(workspace.project) === 0 && !configFileIn(workspace.project)) {
    const remedy = "Name the files or folders to check, or run `modelrig init`.";
    throw new ModelrigError(
      "validate/no-routes",
      `There is no project in ${workspace.show(workspace.project)}. ${remedy}`,
    );
  }
  for (const path of paths) {
    if (!isFolder(path)) addFile(resolve(path));
    else if (addFolder(resolve(path)) === 0) {
      throw new ModelrigError("validate/no-routes", `There is no route in ${path}. A route is a .yaml or .yml file.`);
    }
  }
  for (const path of staged ?? []) addFile(resolve(path));

  const { dependents, used } = findDependents(workspace, others);
  for (const path of dependents) selection.routes.set(path, workspace.read(path));
  for (const path of paths) {
    if (used.has(resolve(path))) continue;
    if (!existsSync(path)) {
      throw new ModelrigError("validate/not-found", `There is no file or folder ${path}, and no route uses it.`);
    }
    if (others.has(resolve(path))) selection.skipped.push(resolve(path));
  }
  return selection;
}

const isConfig = (path: string) => CONFIG_NAMES.includes(basename(path));

/** The routes that use these prompts, schemas and proofs, which need not exist any more, and the files so used. */
function findDependents(workspace: Workspace, files: ReadonlySet<string>) {
  const dependents = new Set<string>();
  const used = new Set<string>();
  if (files.size === 0) return { dependents, used };

  for (const file of files) {
    const route = file.endsWith(PROOF_SUFFIX) ? file.slice(0, -PROOF_SUFFIX.length) : "";
    if (!workspace.tree.isFile(route)) continue;
    dependents.add(route);
    used.add(file);
  }

  const names = [...new Set([...files].map((file) => basename(file)))];
  for (const path of nearbyYamlFiles(workspace, files)) {
    if (!mayMention(path, names, workspace.tree)) continue;
    const yaml = workspace.read(path);
    if (!isRoute(yaml, workspace.locate(path).isInProjectRoutes)) continue;
    // A route that does not parse can only be judged by the names in its text.
    const uses = yaml.document
      ? listReferences(yaml).map((reference) => resolve(referencedPath(path, reference)))
      : [...files].filter((file) => yaml.text.includes(basename(file)));
    for (const file of uses.filter((each) => files.has(each))) {
      dependents.add(path);
      used.add(file);
    }
  }
  return { dependents, used };
}

/** Walking the whole repository would slow every commit, so routes are sought only in projects and folders near the files. */
function nearbyYamlFiles(workspace: Workspace, files: ReadonlySet<string>): Set<string> {
  const { tree } = workspace;
  const above = new Set([...files].flatMap((file) => [...foldersAbove(file)]));
  const beside = new Set([...files].flatMap((file) => [dirname(file), dirname(dirname(file))]));
  const projects = new Set([
    workspace.project,
    ...beside,
    ...[...above].flatMap((folder) => [join(folder, DEFAULT_PROJECT), ...(configFileIn(folder, tree) ? [folder] : [])]),
  ]);
  return new Set([
    ...[...projects].flatMap((project) => yamlFilesUnder(join(project, "routes"), tree)),
    ...[...beside].flatMap((folder) => tree.filesUnder(folder, (name) => !isYaml(name))).filter(tree.isFile),
  ]);
}

function listReferences({ document }: YamlFile): string[] {
  const { schema, prompt, tools } = Object(document?.value);
  const toolSchemas = Array.isArray(tools) ? tools.map((tool) => tool?.input_schema) : [];
  return [schema, prompt?.system, ...toolSchemas].filter((reference) => typeof reference === "string");
}
