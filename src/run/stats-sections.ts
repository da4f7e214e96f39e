import { ModelrigError } from "../base/errors.js";
import { didYouMean } from "../base/suggest.js";
import type { Project } from "../project/load-project.js";
import { findRoute } from "../project/load-routes.js";
import type { Section } from "../report/report.js";
import { type ScreenStats, sinceDays } from "../store/screen-stats.js";
import { readStore } from "../store/store.js";

/** The roll-ups of the last `days` days: of one route, by its name or file, or else of every route that has run. */
export async function readRouteStats(project: Project, named?: string, days?: number): Promise<ScreenStats[]> {
  const stored = await readStore(project.stateDir, (store) => store.screenStats().map(({ route }) => route));
  let route = named;
  if (named !== undefined && !stored.includes(named)) {
    // A route that has not run yet has no stats; a name that is no route is a mistake.
    try {
      route = findRoute(project, named).name;
    } catch (error) {
      if (!(error instanceof ModelrigError) || error.code !== "route/not-found" || stored.length === 0) throw error;
      throw new ModelrigError(error.code, `No route \`${named}\` has run: ${didYouMean(named, stored)}`);
    }
  }
  return readStore(project.stateDir, (store) => store.screenStats({ route, since: sinceDays(days) }));
}

/** A route's roll-up as tables, for `stats` and the console alike. */
export function statsSections(stats: ScreenStats): Section[] {
  const { screened, degraded, findings, policies } = stats;
  const sections: Section[] = [
    { title: "Runs", columns: ["Screened", "Degraded"], rows: [[{ rate: screened }, { rate: degraded }]] },
    {
      title: "Actions",
      columns: ["Flagged", "Quarantined", "Calls removed", "Withheld", "Blocked", "Canary leaks", "Citations dropped"],
      rows: [
        [
          stats.flagged,
          stats.quarantined,
          stats.quarantined_tool_calls,
          stats.withheld,
          stats.blocked,
          stats.canary_leaks,
          stats.citations_dropped,
        ],
      ],
    },
    {
      title: "Runs with identifiers",
      columns: ["Masked", "Sent unmasked"],
      rows:
        stats.identifiers_masked + stats.identifiers_sent > 0
          ? [[stats.identifiers_masked, stats.identifiers_sent]]
          : [],
    },
    {
      title: "Findings",
      columns: ["Finding", "Source", "Count"],
      rows: findings.map(({ type, source, count }) => [type, source, count]),
    },
    {
      title: "Policy history",
      columns: ["Policy", "Mode", "First seen (UTC)", "Last seen (UTC)", "Runs"],
      rows: policies.map(({ policy_hash, mode, first_seen, last_seen, runs }) => [
        shortHash(policy_hash),
        mode,
        toMinute(first_seen),
        toMinute(last_seen),
        runs,
      ]),
    },
  ];
  return sections.filter(({ rows }) => rows.length > 0);
}

export function shortHash(hash: string): string {
  return hash.slice(0, 12);
}

export function toMinute(isoTime: string): string {
  return isoTime.slice(0, 16).replace("T", " ");
}
