import type { Command } from "commander";
import type { RunFile } from "../../report/report.js";
import { mergeShards } from "../../report/saved-run.js";
import { addReportOptions, checkBaselineKind, emitReport, type ReportFlags } from "../emit-report.js";
import { loadSavedRun } from "../saved-runs.js";

const EXAMPLES = `
Examples:
  modelrig report run.json --out report.html
  modelrig report shard-*.json --out run.json
  modelrig report run.json --baseline main.json --format markdown`;

export function define(command: Command): void {
  addReportOptions(command)
    .argument("<files...>", "a run saved with --out run.json, or every shard of one run")
    .addHelpText("after", EXAMPLES)
    .action(async ([firstFile, ...otherFiles]: [string, ...string[]], flags: ReportFlags) => {
      const first = await loadSavedRun(firstFile);
      checkBaselineKind(first.kind, flags);
      const others: RunFile[] = [];
      for (const file of otherFiles) others.push(await loadSavedRun(file, [first.run.kind]));
      await emitReport(first.kind, mergeShards(first.kind, [first, ...others]), flags);
    });
}
