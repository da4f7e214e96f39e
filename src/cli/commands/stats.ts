import { type Command, Option } from "commander";
import { ModelrigError } from "../../base/errors.js";
import { didYouMean } from "../../base/suggest.js";
import { printable } from "../../base/text.js";
import { projectFor } from "../../project/load-project.js";
import { findRoute } from "../../project/load-routes.js";
import { inertJson } from "../../report/escape.js";
import { counted } from "../../report/format.js";
import { renderTable } from "../../report/terminal/render-table.js";
import type { Terminal } from "../../report/terminal/terminal.js";
import { statsSections } from "../../run/stats-sections.js";
import { databaseFile } from "../../store/open-database.js";
import { type ScreenStats, sinceDays } from "../../store/screen-stats.js";
import { readStore } from "../../store/store.js";
import { projectOption, wholeNumber } from "../flag-values.js";
import { print, terminalFor } from "../output.js";

interface StatsFlags {
  days?: number;
  format: "text" | "json";
  project?: string;
}

export function define(command: Command): void {
  command
    .argument("[route]", "a route's name or its file (default: every route that has run)")
    .option("--days <n>", "only the last n UTC days, today included", wholeNumber(1, 36_500))
    .addOption(new Option("--format <format>", "what to print").choices(["text", "json"]).default("text"))
    .addOption(projectOption())
    .action(stats);
}

async function stats(named: string | undefined, { days, format, project: folder }: StatsFlags): Promise<void> {
  const project = projectFor(named, folder);
  const since = sinceDays(days);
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

  const routes = await readStore(project.stateDir, (store) => store.screenStats({ route, since }));
  if (format === "json") {
    print(`${inertJson(JSON.stringify({ kind: "stats", version: 1, routes }, null, 2))}\n`);
  } else if (routes.length === 0) {
    const file = printable(databaseFile(project.stateDir));
    print(`No matching runs in ${file}. \`modelrig run\` and rig.run() record them.\n`);
  } else {
    print(routes.map((each) => formatStats(each, terminalFor("stdout"))).join("\n"));
  }
}

export function formatStats(stats: ScreenStats, terminal: Terminal): string {
  const { route, runs, failed } = stats;
  const heading = `${terminal.chalk.bold(printable(route))}: ${counted(runs, "run")}, ${failed} failed`;
  const drawn = statsSections(stats).map((table) => renderTable(table, terminal));
  return `${[heading, ...drawn].join("\n\n")}\n`;
}
