import { appendFileSync, statSync } from "node:fs";
import { setImmediate as nextTurn } from "node:timers/promises";
import { Chalk } from "chalk";
import { type Command, Option } from "commander";
import { printable } from "../base/text.js";
import { writeFileWhole } from "../files/write-file.js";
import { reportOn } from "../report/compare-runs.js";
import type { LoadedRun, RunKind, SavedRun } from "../report/report.js";
import { renderJson, renderJsonPieces, wrongKind } from "../report/saved-run.js";
import type { Terminal } from "../report/terminal/terminal.js";
import { collect, formatOption } from "./flag-values.js";
import { checkOutFile, FORMATS, type Format, formatOf } from "./out-files.js";
import { EXIT, print, terminalFor } from "./output.js";
import { loadSavedRun, RUN_KINDS } from "./saved-runs.js";
import { onStopSignal } from "./stop-signal.js";

export interface ReportFlags {
  format: Format;
  out: string[];
  /** The `--baseline` file, read and checked before the command's action starts. */
  baseline?: LoadedRun;
  verbose?: boolean;
}

/** Adds `--format`, `--out`, `--baseline` and `--verbose`. They are checked while parsing, before anything is spent. */
export function addReportOptions(command: Command): Command {
  const outHelp = "also write the report to a .json, .html, .md, .xml (JUnit) or .txt file; repeatable";
  return command
    .addOption(formatOption(FORMATS))
    .addOption(new Option("--out <file>", outHelp).argParser(collect).default([], "none"))
    .option("--baseline <file>", "compare with a saved run, case by case, and fail on a significant regression")
    .option("--verbose", "print every row and every wrong case")
    .hook("preAction", async () => {
      const { out, ...others } = command.opts<{ out: string[]; baseline?: string }>();
      const inputs = [...command.args, ...Object.values(others).flat()].filter((value) => typeof value === "string");
      for (const file of out) checkOutFile(file, inputs);
      const { baseline } = others;
      if (baseline === undefined) return;
      const own = [...RUN_KINDS].filter(([, kind]) => kind.command === command.name()).map(([name]) => name);
      command.setOptionValue("baseline", await loadSavedRun(baseline, own.length > 0 ? own : undefined));
    });
}

/** For a command that writes several kinds of run: call it once the kind is known, before anything is spent. */
export function checkBaselineKind(kind: { kind: string }, { baseline }: ReportFlags): void {
  if (baseline && baseline.run.kind !== kind.kind) throw wrongKind(baseline, [kind.kind]);
}

/** With a listener, Ctrl-C waits for the write to end, and so leaves no partial file behind. */
async function writeUninterrupted(file: string, content: string | Iterable<string>): Promise<void> {
  const { signal, release } = onStopSignal();
  signal.onabort = () => process.exit(EXIT.interrupted);
  try {
    writeFileWhole(file, content);
  } finally {
    // Signals are read between two turns of the event loop.
    await nextTurn();
    await nextTurn();
    release();
  }
}

/** Prints the run, writes each `--out` and the step summary, and sets the exit code from the report's status. */
export async function emitReport<Run extends SavedRun>(
  kind: RunKind<Run>,
  run: Run,
  { format, out, baseline, verbose }: ReportFlags,
): Promise<void> {
  const { report, comparison } = reportOn(kind, run, baseline);
  const renderers: Record<Format, (terminal: Terminal) => Promise<string>> = {
    json: async () => renderJson(run, report, comparison),
    text: async (to) => (await import("../report/terminal/render-text.js")).renderText(report, to, { verbose }),
    markdown: async () => (await import("../report/render-markdown.js")).renderMarkdown(report),
    junit: async () => (await import("../report/render-junit.js")).renderJunit(report),
    html: async () => (await import("../report/html/render-html.js")).renderHtml(report),
  };
  const plain = { chalk: new Chalk({ level: 0 }), width: Infinity };

  // The run may have cost money, so one file that cannot be written must not take the other copies with it.
  const writes = await Promise.allSettled(
    out.map(async (file) => {
      const fileFormat = formatOf(file);
      // Written piece by piece, a large run's JSON is never in memory whole.
      const content =
        fileFormat === "json" ? renderJsonPieces(run, report, comparison) : await renderers[fileFormat](plain);
      await writeUninterrupted(file, content);
    }),
  );
  print(await renderers[format](terminalFor("stdout")));
  const summary = process.env.GITHUB_STEP_SUMMARY;
  if (summary) appendStepSummary(summary, await renderers.markdown(plain));

  const written = out.filter((_, index) => writes[index]?.status === "fulfilled");
  if (written.length > 0 && process.stderr.isTTY) process.stderr.write(`\nWrote ${printable(written.join(", "))}\n`);
  for (const write of writes) if (write.status === "rejected") throw write.reason;
  process.exitCode = EXIT[report.status];
}

/** GitHub drops a step's whole summary when it is larger. */
const SUMMARY_BYTES = 1024 * 1024;

/** Appends to a GitHub step summary. A failure is a warning: the summary is a copy, and must not change the verdict. */
function appendStepSummary(file: string, markdown: string): void {
  const warn = (reason: string) =>
    process.stderr.write(`warning[report/no-summary]: Nothing was added to ${printable(file)}: ${reason}.\n`);
  try {
    const used = statSync(file, { throwIfNoEntry: false })?.size ?? 0;
    const addition = used > 0 ? `\n\n${markdown}` : markdown;
    if (used + Buffer.byteLength(addition) > SUMMARY_BYTES) warn("the step summary would pass its limit of 1 MiB");
    else appendFileSync(file, addition);
  } catch (error) {
    warn(`it cannot be written (${(error as NodeJS.ErrnoException).code})`);
  }
}
