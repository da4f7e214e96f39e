import type { Command } from "commander";
import { ModelrigError } from "../base/errors.js";
import { NO_USAGE } from "../base/usage.js";
import type { RecallRun } from "../eval/recall/recall-run.js";
import type { SpanCase } from "../trials/read-dataset.js";
import { checkBaselineKind, emitReport, type ReportFlags } from "./emit-report.js";
import { wholeNumber } from "./flag-values.js";
import { showProgress } from "./show-progress.js";
import { addSidecarOptions, type SidecarFlags, sidecarOf } from "./sidecar-flags.js";

export interface RecallFlags extends ReportFlags, SidecarFlags {
  /** `true` when the flag is given without a count. */
  syntheticPhi?: number | true;
  seed?: number;
  maxMissed?: number;
  maxFalseAlarms?: number;
}

const DEFAULT_TEXTS = 2_000;
const DEFAULT_SEED = 1;
const NO_MODEL_CALLS = { spent: NO_USAGE, retried: 0, gaveUpOn: {}, replayedModels: [] };

export function addRecallOptions(command: Command): Command {
  command
    .optionsGroup("PII recall:")
    .option(
      "--synthetic-phi [n]",
      `measure on n generated texts (default: ${DEFAULT_TEXTS})`,
      wholeNumber(1, 1_000_000),
    )
    .option("--seed <n>", `the generator's seed (default: ${DEFAULT_SEED})`, wholeNumber(0, 2 ** 32 - 1));
  return addSidecarOptions(command).optionsGroup("Options:");
}

/** Measures the span-labelled `rows`, or generated texts under `--synthetic-phi`. */
export async function runRecallProbe(rows: readonly SpanCase[], flags: RecallFlags): Promise<void> {
  const { recallKind } = await import("../eval/recall/recall-report.js");
  const { measureRecall } = await import("../eval/recall/recall-experiment.js");
  checkBaselineKind(recallKind, flags);
  const { syntheticPhi: count, seed = DEFAULT_SEED } = flags;
  if (count !== undefined && rows.length > 0) {
    throw new ModelrigError(
      "eval/mixed-sources",
      "Give --synthetic-phi or labelled files, not both: one rate would hide the other.",
    );
  }
  const cases =
    count === undefined
      ? rows
      : (await import("../eval/recall/synthetic/synthetic-phi.js")).syntheticPhi(
          count === true ? DEFAULT_TEXTS : count,
          seed,
        );

  const sidecar = await sidecarOf(flags);
  const progress = sidecar && (await showProgress("recall", cases.length));
  const results = await measureRecall(cases, sidecar, (done) => progress?.update(done, () => NO_MODEL_CALLS)).finally(
    progress?.stop,
  );
  const run: RecallRun = {
    kind: "recall",
    version: 1,
    sources: [...new Set(cases.map(({ source }) => source))],
    synthetic: count === undefined ? undefined : { seed },
    gates: { max_missed: flags.maxMissed, max_false_alarms: flags.maxFalseAlarms },
    results,
  };
  await emitReport(recallKind, run, flags);
}
