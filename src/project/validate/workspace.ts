import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { cached } from "../../base/collections.js";
import { foldersAbove, projectFolder, projectOf } from "../load-project.js";
import { readYamlFile, type YamlFile } from "../route-files.js";
import type { FileTree } from "../route-source.js";

/** Where a file belongs. */
export interface Home {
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
  homeOf(path: string): Home;
  /** The path as diagnostics give it: from the working folder, when it lies inside. */
  show(path: string): string;
}

export function openWorkspace(tree: FileTree, projectDir?: string): Workspace {
  const project = resolve(projectFolder(projectDir));
  const here = join(resolve(), sep);
  const files = new Map<string, YamlFile>();
  const homes = new Map<string, Home>();
  const show = (path: string) => (path.startsWith(here) ? relative(here, path) : path);

  const findHome = (path: string): Home => {
    const above = [...foldersAbove(path)];
    const own = projectOf(path, tree) ?? project;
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
    homeOf: (path) => cached(homes, dirname(path), () => findHome(path)),
  };
}
