import { printable } from "../../core/printable.js";
import { counted } from "../../report/format.js";
import type { Section } from "../../report/report.js";
import { renderTable } from "../../report/terminal/render-table.js";
import type { Terminal } from "../../report/terminal/terminal.js";
import type { ScreenStats } from "../../store/screen-stats.js";

const SHOWN_HASH_CHARS = 12;

export function formatStats(stats: ScreenStats, terminal: Terminal): string {
  const { route, runs, failed, screened, degraded, findings, policies } = stats;
  const tables: Pick<Section, "columns" | "rows">[] = [
    { columns: ["Screened", "Degraded"], rows: [[{ rate: screened }, { rate: degraded }]] },
    {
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
    { columns: ["Finding", "Source", "Count"], rows: findings.map(({ type, source, count }) => [type, source, count]) },
    {
      columns: ["Policy", "Mode", "First seen (UTC)", "Last seen (UTC)", "Runs"],
      rows: policies.map((each) => [
        each.policy_hash.slice(0, SHOWN_HASH_CHARS),
        each.mode,
        toMinute(each.first_seen),
        toMinute(each.last_seen),
        each.runs,
      ]),
    },
  ];
  const heading = `${terminal.chalk.bold(printable(route))}: ${counted(runs, "run")}, ${failed} failed`;
  const drawn = tables.filter(({ rows }) => rows.length > 0).map((table) => renderTable(table, terminal));
  return `${[heading, ...drawn].join("\n\n")}\n`;
}

function toMinute(time: string): string {
  return time.slice(0, 16).replace("T", " ");
}
