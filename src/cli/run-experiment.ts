import { type Command, InvalidArgumentError } from "commander";
import { printable } from "../base/text.js";
import { formatJson } from "../report/escape.js";
import type { SavedRun, Shard } from "../report/report.js";
import { type ExperimentFor, RUNNER_DEFAULTS, type RunnerOptions, runExperiment } from "../trials/experiment.js";
import { checkBaselineKind, emitReport, type ReportFlags } from "./emit-report.js";
import { amount, wholeNumber } from "./flag-values.js";
import { checkOutFile } from "./out-files.js";
import { print } from "./output.js";
import { showProgress } from "./show-progress.js";
import { onStopSignal } from "./stop-signal.js";

/** A command's flags: the library's options under the same names, and those for printing. */
export type ExperimentFlags<Options> = Omit<Options, "baseline"> & ReportFlags;

const NOTHING_TO_RESUME =
  "Starting from the beginning: no unfinished run has the same cases, models, endpoints, settings and modelrig build.";

export function addRunnerOptions(command: Command): Command {
  const { concurrency, retries } = RUNNER_DEFAULTS;
  return command
    .optionsGroup("Runner:")
    .option("--concurrency <n>", `trials at once; lowered on a 429 (default: ${concurrency})`, wholeNumber(1, 256))
    .option("--retries <n>", `attempts after a 429, 5xx or network fault (default: ${retries})`, wholeNumber(0, 10))
    .option("--budget-usd <amount>", "stop before spending more than this", amount)
    .option("--resume", "go on from where the same command stopped")
    .option("--record <file>", "save the models' replies")
    .option("--replay <file>", "use saved replies, and call no model")
    .option("--shard <i/n>", "run one of n parts; `modelrig report` merges them", parseShard)
    .optionsGroup("Options:");
}

function parseShard(text: string): Shard {
  const [index = 0, count = 0] = /^\d+\/\d+$/.test(text) ? text.split("/").map(Number) : [];
  if (index < 1 || index > count) throw new InvalidArgumentError("Give a part and the number of parts, such as 2/4.");
  return { index, count };
}

/** Runs an experiment with a progress display and Ctrl-C handling, then prints its report and sets the exit code. */
export async function runAndReport<Run extends SavedRun>(
  experiment: ExperimentFor<Run>,
  flags: ExperimentFlags<RunnerOptions>,
  beforeReport?: (run: Run) => void,
): Promise<void> {
  const { kind, files, keep } = experiment;
  checkBaselineKind(kind, flags);
  // The experiment may have read files that the command line doesn't name, such as those in a folder.
  for (const file of flags.out) checkOutFile(file, files);

  const progress = await showProgress(kind.kind);
  const { signal, release } = onStopSignal();
  const resumeHint = experiment.project ? "; --resume goes on either way" : "";
  signal.onabort = () => progress.say(`Letting calls in flight finish. Ctrl-C again stops at once${resumeHint}.`);
  const { run, finish } = await runExperiment(experiment, {
    ...flags,
    signal,
    onResume: (done, total) =>
      progress.say(done > 0 ? `Resumed with ${done} of ${total} trials already done.` : NOTHING_TO_RESUME),
    onProgress: progress.update,
  }).finally(() => {
    progress.stop();
    release();
  });

  beforeReport?.(run);
  // Even if the report cannot be written, a stored proof that this run has refuted must be replaced.
  await emitReport(kind, run, flags).finally(() => keep && process.stderr.write(`${printable(keep(run))}\n`));
  finish();
}

/** Prints a dry run's estimate, as JSON or as these lines. */
export function printPreview(preview: object, lines: readonly string[], { format, out }: ReportFlags): void {
  if (out.length > 0) {
    process.stderr.write(`A dry run makes no report, so ${printable(out.join(", "))} was not written.\n`);
  }
  print(format === "json" ? formatJson(preview) : lines.map((line) => `${printable(line)}\n`).join(""));
}
