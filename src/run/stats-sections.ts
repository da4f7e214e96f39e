import type { Section } from "../report/report.js";
import type { ScreenStats } from "../store/screen-stats.js";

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
