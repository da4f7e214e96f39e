import { InputError, ModelrigError } from "../base/errors.js";
import { isFile } from "../files/find-files.js";
import { readCommit } from "../project/git.js";
import { loadProject, type Project, withStateDir } from "../project/load-project.js";
import { loadRoutes } from "../project/load-routes.js";
import { routeDigest } from "../project/proof.js";
import type { Route } from "../project/route.js";
import type { Check } from "../report/report.js";
import type { Experiment } from "../trials/experiment.js";
import type { Round } from "./bakeoff-run.js";
import { type ChangedRoutesRun, changedRoutesKind } from "./changed-routes-report.js";
import { checkFields, hasField } from "./compare-fields.js";
import type { RankedCase } from "./read-cases.js";
import { type BakeoffOptions, type BakeoffPreview, LIMIT, routeExperiment } from "./route-experiment.js";
import { routeIn } from "./versions.js";

type Part = Awaited<ReturnType<typeof routeExperiment>> & { name: string };
type PartCase = { part: Part; case: RankedCase };

/** What a dry run without a route returns. */
export interface ChangedRoutesPreview {
  kind: "bakeoffs-preview";
  version: 1;
  routes: BakeoffPreview[];
  untested: Check[];
}

/** Tests each route that a branch has changed. They make one run, so that they share its budget, log and report. */
export async function changedRoutesExperiment(
  options: BakeoffOptions,
): Promise<Experiment<PartCase, "both", Round, ChangedRoutesRun> & { preview(): Promise<ChangedRoutesPreview> }> {
  const { against, repeat = 1 } = options;
  if (against === undefined || isFile(against) || options.cases !== undefined) {
    const remedy = "To test every route that a branch changes, give --against a git ref, and no --cases.";
    throw new ModelrigError("bakeoff/no-route", `Name a route. ${remedy}`);
  }
  const project = withStateDir(loadProject(options.project), options.stateDir);
  const { parts, untested } = await findChanges(project, against, options);
  const providers = Object.assign({}, project.config.providers, ...parts.map((part) => part.project.config.providers));

  return {
    kind: changedRoutesKind,
    project: { ...project, config: { ...project.config, providers } },
    files: parts.flatMap(({ files }) => files),
    cases: parts.flatMap((part) => [...part.cases].map((each) => ({ part, case: each }))),
    arms: ["both"],
    repeat,
    limit: LIMIT,
    settings: parts.map(({ settings }) => settings),
    gates: parts.map(({ gates }) => gates),
    settling: parts[0]?.settling && {
      groupOf: (each) => each.case.group,
      settle({ routes }) {
        const gates = parts.map(
          ({ name, settling }, at) =>
            routes[at] && settling?.settle(routes[at])?.map((gate) => ({ ...gate, name: `${name}: ${gate.name}` })),
        );
        return gates.every((each) => each !== undefined) ? gates.flat() : undefined;
      },
    },
    fingerprint: ({ part, case: each }) => part.name + part.fingerprint(each),
    trialId: (trial) => `${trial.case.part.name} ${trial.case.part.trialId({ ...trial, case: trial.case.case })}`,
    run: (trial, context) => trial.case.part.run({ ...trial, case: trial.case.case }, context),
    isSpoiled: parts[0]?.isSpoiled,
    async score({ cases, results, run, shard }) {
      const scored = parts.map((part) => {
        const own = [...cases.entries()].filter(([, each]) => each.part === part);
        return part.score({
          cases: own.map(([, each]) => each.case),
          results: (at, arm) => results(own[at]?.[0] as number, arm),
          run: { ...run, settled: undefined },
          shard: undefined,
        });
      });
      const routes = await Promise.all(scored);
      return { kind: "bakeoffs", version: 1, against, shard, settled: run.settled, untested, routes };
    },
    async preview() {
      const routes = await Promise.all(parts.map((part) => part.preview()));
      return { kind: "bakeoffs-preview", version: 1, routes, untested };
    },
  };
}

async function findChanges(project: Project, against: string, options: BakeoffOptions) {
  const routes = loadRoutes(project);
  if (routes.length === 0) {
    throw new ModelrigError("bakeoff/no-route", `There is no route in ${project.dir}. Name the folder with --project.`);
  }
  checkFields(routes, options.fields);
  const commit = readCommit(against, project.dir, { atFork: true });
  const parts: Part[] = [];
  const untested: Check[] = [];
  for (const route of routes) {
    const skip = (status: Check["status"], why: string) =>
      untested.push({ name: route.name, status, detail: `not tested: ${why}` });
    let before: Route | undefined;
    try {
      before = routeIn(commit, route, project);
      if (!before) skip("passed", `it is not in ${against}`);
      if (!before || routeDigest(before) === routeDigest(route)) continue;
      const named = options.fields?.filter((field) => hasField(route, field));
      const own = { ...options, route: route.file, project: project.dir, fields: named?.length ? named : undefined };
      parts.push({ ...(await routeExperiment(own, before)), name: route.name });
    } catch (error) {
      // One route that cannot be tested must neither pass nor keep the others from being tested.
      const { code, message } = Object(error);
      if (!before && error instanceof InputError) skip("inconclusive", `its version in ${against} has errors`);
      else if (code === "bakeoff/no-cases" || code === "bakeoff/all-blocked") skip("inconclusive", message);
      else if (code !== "bakeoff/no-change") throw error;
      else if (before?.grounding?.query?.text === route.grounding?.query?.text) {
        skip("passed", "it has changed, but sends its first model the same request for every case");
      } else skip("inconclusive", "only its search query has changed, and both arms get the same results");
    }
  }
  return { parts, untested };
}
