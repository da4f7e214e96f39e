import { counted } from "../report/format.js";
import { statusOf } from "../report/gate.js";
import type { Check, Report, RunKind, SavedRun } from "../report/report.js";
import { type RunRecord, settledCheck } from "../trials/run-record.js";
import { bakeoffKind } from "./bakeoff-report.js";
import type { BakeoffRun } from "./bakeoff-run.js";

/** What `modelrig bakeoff --against REF --format json` prints, with no route named. */
export interface ChangedRoutesRun extends SavedRun, Pick<RunRecord, "settled"> {
  kind: "bakeoffs";
  version: 1;
  against: string;
  /** The routes that are new or changed and were not run, with the reason. */
  untested: Check[];
  routes: BakeoffRun[];
}

export const changedRoutesKind: RunKind<ChangedRoutesRun> = {
  kind: "bakeoffs",
  version: 1,
  toReport,
  merge(shards) {
    const first = shards[0] as ChangedRoutesRun;
    const merged = (_: unknown, at: number) => bakeoffKind.merge(shards.map(({ routes }) => routes[at] as BakeoffRun));
    return { ...first, routes: first.routes.map(merged) };
  },
  measures: ({ routes }) =>
    routes.flatMap((run) => bakeoffKind.measures(run).map((each) => ({ ...each, name: `${run.route}, ${each.name}` }))),
};

function toReport({ against, untested, routes, settled }: ChangedRoutesRun): Report {
  const reports = routes.map((run) => ({ route: run.route, ...bakeoffKind.toReport(run) }));
  const outcomes = [
    ...reports.map(({ route, status, headline, next }) => ({ name: route, status, detail: `${headline} ${next}` })),
    ...untested,
  ];
  const status = statusOf(outcomes);
  const deciding = outcomes.filter((each) => each.status === status).map(({ name }) => name);
  const [headline, next] = {
    failed: [`Regressed: ${deciding.join(", ")}.`, "Do not merge. Start with the cases to look at."],
    inconclusive: [`Inconclusive: ${deciding.join(", ")}.`, "Do not merge yet. The checks say what each route needs."],
    passed: [
      routes.length > 0 ? `Equivalent: ${routes.map(({ route }) => route).join(", ")}.` : "No route needed testing.",
      routes.some(({ stand_in }) => stand_in)
        ? "Before you merge, run it with the routes' own models."
        : "Nothing here stands in the way of merging.",
    ],
  }[status];
  return {
    title: `Bakeoff of ${counted(outcomes.length, "changed route")} against ${against}`,
    status,
    headline: headline ?? "",
    next,
    checks: [
      ...outcomes,
      ...reports.flatMap(({ route, checks }) =>
        checks.filter((each) => each.status !== "passed").map((each) => ({ ...each, name: `${route}: ${each.name}` })),
      ),
      ...(settled ? [settledCheck(settled)] : []),
    ],
    sections: reports.flatMap(({ route, sections }) =>
      sections.map((each) => ({ ...each, title: `${route}: ${each.title}` })),
    ),
    cases: reports
      .toSorted((a, b) => Number(b.status === status) - Number(a.status === status))
      .flatMap(({ route, cases }) => cases.map((each) => ({ ...each, facets: { route, ...each.facets } }))),
    notes: reports.flatMap(({ route, notes }) => notes.map((note) => `${route}: ${note}`)),
  };
}
