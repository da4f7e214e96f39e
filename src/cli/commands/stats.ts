import type { Command } from "commander";
import { printable } from "../../base/text.js";
import { projectFor, withStateDir } from "../../project/load-project.js";
import { formatJson } from "../../report/escape.js";
import { counted } from "../../report/format.js";
import { renderTable } from "../../report/terminal/render-table.js";
import type { Terminal } from "../../report/terminal/terminal.js";
import { readRouteStats, statsSections } from "../../run/stats-sections.js";
import { databaseFile } from "../../store/open-database.js";
import type { ScreenStats } from "../../store/screen-stats.js";
import { formatOption, projectOption, stateDirOption, wholeNumber } from "../flag-values.js";
import { print, terminalFor } from "../output.js";

interface StatsFlags {
  days?: number;
  format: "text" | "json";
  project?: string;
  stateDir?: string;
}

export function define(command: Command): void {
  command
    .argument("[route]", "a route's name or its file (default: every route that has run)")
    .option("--days <n>", "only the last n UTC days, today included", wholeNumber(1, 36_500))
    .addOption(formatOption())
    .addOption(projectOption())
    .addOption(stateDirOption())
    .action(stats);
}

async function stats(named: string | undefined, flags: StatsFlags): Promise<void> {
  const { days, format } = flags;
  const project = withStateDir(projectFor(named, flags.project), flags.stateDir);
  const routes = await readRouteStats(project, named, days);
  if (format === "json") {
    print(formatJson({ kind: "stats", version: 1, routes }));
  } else if (routes.length === 0) {
    const file = printable(databaseFile(project.stateDir));
    print(`No matching runs in ${file}. \`modelrig run\` and rig.run() record them.\n`);
  } else {
    print(routes.map((each) => formatStats(each, terminalFor("stdout"))).join("\n"));
  }
}

function formatStats(stats: ScreenStats, terminal: Terminal): string {
  const { route, runs, failed } = stats;
  const heading = `${terminal.chalk.bold(printable(route))}: ${counted(runs, "run")}, ${failed} failed`;
  const drawn = statsSections(stats).map((table) => renderTable(table, terminal));
  return `${[heading, ...drawn].join("\n\n")}\n`;
}
