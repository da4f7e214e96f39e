import { printable } from "../../core/printable.js";
import { counted } from "../../report/format.js";
import { renderTable } from "../../report/terminal/render-table.js";
import type { Terminal } from "../../report/terminal/terminal.js";
import { statsSections } from "../../run/stats-sections.js";
import type { ScreenStats } from "../../store/screen-stats.js";

export function formatStats(stats: ScreenStats, terminal: Terminal): string {
  const { route, runs, failed } = stats;
  const heading = `${terminal.chalk.bold(printable(route))}: ${counted(runs, "run")}, ${failed} failed`;
  const drawn = statsSections(stats).map((table) => renderTable(table, terminal));
  return `${[heading, ...drawn].join("\n\n")}\n`;
}
