import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { ModelrigError } from "../../base/errors.js";
import { isFile, isFolder } from "../../files/find-files.js";
import { CONFIG_NAMES, configFileIn } from "../load-project.js";
import { isRoute, isYaml, type YamlFile, yamlFilesUnder } from "../route-files.js";
import { findDependents } from "./find-dependents.js";
import type { Workspace } from "./workspace.js";

/** Paths are absolute. */
export interface Selection {
  routes: Map<string, YamlFile>;
  configs: Set<string>;
  /** Files named by hand that are no routes, and that no route uses. */
  skipped: string[];
}

/** What to check for these files and folders. `staged` files may be deleted, and are never reported as skipped. */
export function selectFiles(workspace: Workspace, paths: readonly string[], staged?: readonly string[]): Selection {
  const selection: Selection = { routes: new Map(), configs: new Set(), skipped: [] };
  const others = new Set<string>();

  const addIfRoute = (path: string, isInRoutes: boolean) => {
    const yaml = workspace.read(path);
    // A file that cannot be read may be a route. Only a commit, which brings any file, gets the benefit of the doubt.
    const isUnreadable = yaml.text === "" && !yaml.document && !staged;
    const wanted = isUnreadable || isRoute(yaml, isInRoutes || workspace.homeOf(path).isInProjectRoutes);
    if (wanted) selection.routes.set(path, yaml);
    return wanted;
  };
  const addFolder = (folder: string): number => {
    const inRoutes = [folder, join(folder, "routes")].filter((path) => basename(path) === "routes");
    return yamlFilesUnder(folder).filter((path) => {
      if (!isConfig(path)) return addIfRoute(path, inRoutes.includes(workspace.homeOf(path).routesFolder ?? ""));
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
