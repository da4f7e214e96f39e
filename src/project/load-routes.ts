import { join } from "node:path";
import { groupBy } from "../base/collections.js";
import { InputError, ModelrigError } from "../base/errors.js";
import type { RigConfig } from "../base/rig-config.js";
import { didYouMean } from "../base/suggest.js";
import { hideSecretLines, isError } from "./file-check.js";
import { isRouteFile, loadEnclosingProject, type Project } from "./load-project.js";
import { type Resolution, resolveRoute } from "./resolve-route.js";
import type { Route } from "./route.js";
import {
  DISK,
  diskSource,
  isRoute,
  mayMention,
  type RouteSource,
  readYamlFile,
  type YamlFile,
  yamlFilesUnder,
} from "./route-files.js";

/** Every route of the project. Throws an `InputError` with all their errors; advisories are left to `validate`. */
export function loadRoutes(project: Project): Route[] {
  return resolveAll(readRouteFiles(project), project.config).map(({ route }) => route);
}

/** One route, by its name in the project or by its file. An error in another route does not stop it. */
export function findRoute(project: Project, nameOrFile: string, tree = DISK): Route {
  const openSource = (file: string) => diskSource(file, tree);
  if (isRouteFile(nameOrFile)) {
    // A file in another project is checked against that project's providers, as `validate` checks it.
    const home = loadEnclosingProject(nameOrFile)?.config;
    const providers = { ...home?.providers, ...project.config.providers };
    const { classification } = home ?? project.config;
    const file = readYamlFile(nameOrFile, () => tree.read(nameOrFile));
    const [resolution] = resolveAll([file], { providers, classification }, openSource);
    if (resolution) return resolution.route;
  }

  const files = readRouteFiles(project, (file) => mayMention(file, [nameOrFile], tree), tree);
  const named = files.filter((file) => declaredName(file) === nameOrFile);
  const [resolution] = resolveAll(
    named.length > 0 ? named : files.filter((file) => !declaredName(file)),
    project.config,
    openSource,
  );
  if (resolution) return resolution.route;

  const names = readRouteFiles(project).flatMap((file) => declaredName(file) ?? []);
  const remedy = names.length > 0 ? didYouMean(nameOrFile, names) : "it holds no routes. Run `modelrig init`";
  throw new ModelrigError("route/not-found", `No route \`${nameOrFile}\` in ${join(project.dir, "routes")}: ${remedy}`);
}

export function readRouteFiles({ dir }: Project, isWanted = (_file: string) => true, tree = DISK): YamlFile[] {
  return yamlFilesUnder(join(dir, "routes"), tree)
    .filter(isWanted)
    .map((file) => readYamlFile(file, () => tree.read(file)))
    .filter((file) => isRoute(file, true));
}

/** Resolves files that are served together, and throws unless all are fit to run. */
export function resolveAll(
  files: readonly YamlFile[],
  config: RigConfig,
  openSource: (file: string) => RouteSource = diskSource,
): Resolution[] {
  const resolutions = files.flatMap(({ file, document }) =>
    document ? resolveRoute(document, openSource(file), config) : [],
  );
  checkDuplicates(resolutions);
  const errors = [...files, ...resolutions].flatMap(({ diagnostics }) => diagnostics.filter(isError));
  if (errors.length > 0) throw new InputError(errors.map(hideSecretLines));
  return resolutions;
}

function declaredName({ document }: YamlFile): string | undefined {
  const { route } = Object(document?.value);
  return typeof route === "string" ? route : undefined;
}

/** Adds an error to each of the routes that share a name. */
export function checkDuplicates(resolutions: readonly Resolution[]): void {
  for (const [name, namesakes] of groupBy(resolutions, ({ route }) => route.name)) {
    if (name === "" || namesakes.length < 2) continue;
    for (const [index, { check }] of namesakes.entries()) {
      check.error(["route"], "route/duplicate-name", {
        message: `\`${name}\` is also the name of ${namesakes[index === 0 ? 1 : 0]?.route.file}`,
        why: "a call by name could run either route, with the other's safeguards.",
        fix: "rename or remove one of them",
      });
    }
  }
}
