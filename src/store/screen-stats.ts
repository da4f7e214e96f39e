import { DAY_MS } from "../base/clock.js";
import { groupBy } from "../base/collections.js";
import type { ScreenMode, Source } from "../base/screen-policy.js";
import { independentRate, type Rate } from "../stats/rate.js";
import { COUNTERS, type Counters, utcDay } from "./inference.js";
import type { Database } from "./open-database.js";

export interface StatsFilter {
  route?: string;
  /** Milliseconds since the epoch. The whole of that UTC day is included. */
  since?: number;
}

/** The `since` that takes in the last `days` UTC days, today included. */
export function sinceDays(days: number | undefined): number | undefined {
  return days === undefined ? undefined : Date.now() - (days - 1) * DAY_MS;
}

export interface PolicyUse {
  policy_hash: string;
  mode: ScreenMode;
  /** ISO 8601. */
  first_seen: string;
  last_seen: string;
  runs: number;
}

/** Each counter counts runs, except `quarantined_tool_calls` and `citations_dropped`. */
export interface ScreenStats extends Omit<Counters, "degraded"> {
  route: string;
  /** Runs under `detect` or `enforce`, of all runs. */
  screened: Rate;
  /** Of the runs that have a receipt. */
  degraded: Rate;
  findings: { type: string; source: Source; count: number }[];
  /** Oldest first. */
  policies: PolicyUse[];
}

type PolicyRow = Counters & { route: string; policy_hash: string; mode: ScreenMode; first: number; last: number };
type FindingRow = ScreenStats["findings"][number] & { route: string };

export function screenStats(database: Database, { route, since = 0 }: StatsFilter): ScreenStats[] {
  const where = route === undefined ? "day >= ?" : "day >= ? AND route = ?";
  const values = route === undefined ? [utcDay(since)] : [utcDay(since), route];
  const policies = database.all<PolicyRow>(
    `SELECT route, policy_hash, mode, min(first_at) AS first, max(last_at) AS last,
       ${COUNTERS.map((name) => `sum(${name}) AS ${name}`).join(", ")}
     FROM daily_totals WHERE ${where} GROUP BY route, policy_hash ORDER BY route, first`,
    ...values,
  );
  const findings = database.all<FindingRow>(
    `SELECT route, type, source, sum(count) AS count FROM daily_findings WHERE ${where}
     GROUP BY route, type, source ORDER BY count DESC, type, source`,
    ...values,
  );
  const findingsByRoute = groupBy(findings, (row) => row.route);
  return [...groupBy(policies, (row) => row.route)].map(([name, rows]) =>
    rollUp(name, rows, findingsByRoute.get(name)),
  );
}

function rollUp(route: string, rows: PolicyRow[], findings: FindingRow[] = []): ScreenStats {
  const sum = (name: keyof Counters, of = rows) => of.reduce((total, row) => total + row[name], 0);
  const totals = Object.fromEntries(COUNTERS.map((name) => [name, sum(name)])) as Counters;
  const withReceipt = rows.filter(({ policy_hash }) => policy_hash !== "");
  const screened = rows.filter(({ mode }) => mode !== "off");
  return {
    route,
    ...totals,
    screened: independentRate(sum("runs", screened), totals.runs),
    degraded: independentRate(totals.degraded, sum("runs", withReceipt)),
    findings: findings.map(({ type, source, count }) => ({ type, source, count })),
    policies: withReceipt.map(({ policy_hash, mode, first, last, runs }) => ({
      policy_hash,
      mode,
      first_seen: new Date(first).toISOString(),
      last_seen: new Date(last).toISOString(),
      runs,
    })),
  };
}

export function noRuns(route: string): ScreenStats {
  return rollUp(route, []);
}
