import type { Command } from "commander";
import { notBuilt } from "../core/not-built.js";
import type { RunKind, SavedRun } from "../report/report.js";

export interface ReportFlags {
  format: "text" | "json" | "markdown" | "junit" | "html";
  out: string[];
  baseline?: string;
  verbose?: boolean;
}

/** Adds `--format`, `--out`, `--baseline` and `--verbose`. They are checked while parsing, before anything is spent. */
export function addReportOptions(command: Command): Command {
  return notBuilt(command);
}

/** Prints the run, writes each `--out` and the step summary, and sets the exit code from the report's status. */
export async function emitReport<Run extends SavedRun>(
  kind: RunKind<Run>,
  run: Run,
  flags: ReportFlags,
): Promise<void> {
  notBuilt(kind, run, flags);
}
