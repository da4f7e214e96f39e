import { readDocument } from "../../files/read-document.js";
import type { Project } from "../../project/load-project.js";
import { projectFor } from "../../project/load-project.js";
import { findRoute } from "../../project/load-routes.js";
import { resolveRoute } from "../../project/resolve-route.js";
import type { Route } from "../../project/route.js";
import { type RouteSource, referencedPath } from "../../project/route-source.js";

/** A route that is named by its file runs in its own project, with those providers, search and captures. */
export function openRoute(
  name: string,
  folder: string | undefined,
): { route: Route; project: Project; files: string[] } {
  const project = projectFor(name, folder);
  const route = findRoute(project, name);
  return { route, project, files: filesOf(route, project) };
}

/** The route's file, its prompt and its schemas. */
function filesOf({ file }: Route, { config }: Project): string[] {
  const files = [file];
  const noting: RouteSource = (reference) => {
    files.push(referencedPath(file, reference));
    return undefined;
  };
  resolveRoute(readDocument(file), noting, config);
  return files;
}
