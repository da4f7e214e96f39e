import { ModelrigError } from "../base/errors.js";
import { isFile } from "../files/find-files.js";
import { readCommit } from "../project/git.js";
import type { Project } from "../project/load-project.js";
import { findRoute } from "../project/load-routes.js";
import type { Route } from "../project/route.js";
import type { FileTree } from "../project/route-files.js";

/** The version of a route that `--against` names: another file, or the route as a git commit has it. */
export function findVersion(route: Route, project: Project, against: string): Route {
  if (isFile(against)) return findRoute(project, against);
  const earlier = routeIn(readCommit(against, route.file), route, project);
  if (earlier) return earlier;
  throw new ModelrigError("bakeoff/new-route", `${route.name} is not in ${against}, so there is nothing to compare.`);
}

/** By its name, since its file may have moved, or else by its file. `undefined` for a route that is new. */
export function routeIn(commit: FileTree, { name, file }: Route, project: Project): Route | undefined {
  try {
    return findRoute(project, name, commit);
  } catch (error) {
    if (!(error instanceof ModelrigError) || error.code !== "route/not-found") throw error;
    return commit.isFile(file) ? findRoute(project, file, commit) : undefined;
  }
}

/** What cases are read against, and whose limits hold: the new version, with the needs and restrictions of both. */
export function bothVersions(before: Route, after: Route): Route {
  const either = (key: keyof Route["require"]) => before.require[key] || after.require[key];
  const dropped = <Item extends { name: string }>(old: Item[], kept: Item[]) =>
    old.filter(({ name }) => !kept.some((each) => each.name === name));
  const { variables } = after.prompt;
  return {
    ...after,
    prompt: { ...after.prompt, variables: [...variables, ...dropped(before.prompt.variables, variables)] },
    tools: [...after.tools, ...dropped(before.tools, after.tools)],
    grounding: after.grounding ?? before.grounding,
    require: { ...after.require, zeroRetention: either("zeroRetention"), grounded: either("grounded") },
    classification: before.classification === "phi" ? "phi" : after.classification,
    mask: { ...after.mask, detectors: [...new Set([...after.mask.detectors, ...before.mask.detectors])] },
  };
}
