import type { Command } from "commander";
import { exportCaptures, LATEST_CAPTURES, readCaptures } from "../../bakeoff/captures.js";
import { ModelrigError } from "../../base/errors.js";
import { stringifyJson } from "../../base/json.js";
import { printable } from "../../base/text.js";
import { projectFor, withStateDir } from "../../project/load-project.js";
import { findRoute } from "../../project/load-routes.js";
import { clip, formatJson } from "../../report/escape.js";
import { counted } from "../../report/format.js";
import { renderTable } from "../../report/terminal/render-table.js";
import { toMinute } from "../../run/stats-sections.js";
import { formatOption, projectOption, stateDirOption, wholeNumber } from "../flag-values.js";
import { print, terminalFor } from "../output.js";

interface CapturesFlags {
  limit?: number;
  out?: string;
  format: "text" | "json";
  project?: string;
  stateDir?: string;
}

const LISTED = 20;
const LISTED_CHARS = 120;

export function define(command: Command): void {
  const limitHelp = `the latest n (default: ${LISTED} in a table, otherwise ${LATEST_CAPTURES})`;
  command
    .argument("<route>", "a route's name or its file")
    .option("--limit <n>", limitHelp, wholeNumber(1, 100_000))
    .option("--out <file>", "write them to a new .jsonl or .yaml file of cases, to label or to commit")
    .addOption(formatOption())
    .addOption(projectOption())
    .addOption(stateDirOption())
    .action(captures);
}

async function captures(named: string, { limit, out, format, ...flags }: CapturesFlags): Promise<void> {
  const project = withStateDir(projectFor(named, flags.project), flags.stateDir);
  const { name } = findRoute(project, named);
  const found = await readCaptures(name, project.stateDir, limit ?? (format === "text" && !out ? LISTED : undefined));
  const none = `${name} has no captures in ${project.stateDir}. Set \`capture: true\` in the route, and run it.`;
  if (out !== undefined) {
    if (found.length === 0) throw new ModelrigError("captures/none", none);
    exportCaptures(found, out);
  }
  if (format === "json") return print(formatJson({ kind: "captures", version: 1, route: name, captures: found }));
  if (found.length === 0) return print(`${printable(none)}\n`);
  if (out !== undefined) {
    return print(`Wrote ${counted(found.length, "case")} to ${printable(out)}. Fill in \`expected\` to label one.\n`);
  }
  const rows = found.map(({ id, at, outcome, capture: { answer, ...given } }) => [
    id,
    toMinute(at),
    outcome,
    ...[given, answer].map((value) => (value ? clip(stringifyJson(value), LISTED_CHARS) : "not kept")),
  ]);
  print(
    `${renderTable({ columns: ["Capture", "Time (UTC)", "Outcome", "Input", "Answer"], rows }, terminalFor("stdout"))}\n`,
  );
}
