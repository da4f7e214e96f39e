import { join } from "node:path";
import {
  checkOptions,
  FLAG,
  FUNCTION,
  type Rule,
  required,
  rule,
  SHARE,
  TEXT,
  TEXTS,
  wholeNumber,
} from "../base/check-options.js";
import { DAY_MS } from "../base/clock.js";
import { ModelrigError } from "../base/errors.js";
import { parseHttpUrl } from "../base/text.js";
import { isFolder } from "../files/find-files.js";
import { projectFolder } from "../project/load-project.js";
import type { PrintedRun } from "../report/saved-run.js";
import { EXPERIMENT_RULES, type ExperimentFor, RUNNER_RULES, runQuietly } from "../trials/experiment.js";
import { readDataset } from "../trials/read-dataset.js";
import type { EvalRun } from "./eval-run.js";
import { type EvalPreview, type GuardEvalOptions, guardExperiment } from "./guard-experiment.js";
import type { RecallOptions } from "./recall/recall-experiment.js";
import type { RecallRun } from "./recall/recall-run.js";
import { bundledFolder } from "./select-cases.js";
import { settleGates } from "./settle-gates.js";

/** The arguments and flags of `modelrig eval`. */
export interface EvaluateOptions extends GuardEvalOptions, RecallOptions {
  /** Files or folders. Default: the project's `datasets` folder, or else the bundled set. */
  datasets?: string[];
  /** Estimate calls, tokens and cost, and send nothing. */
  dryRun?: boolean;
  /** Take the cases in a fixed random order, and stop once every gate is settled. */
  untilSettled?: boolean;
}

const MODERATOR = required(TEXT.or(FUNCTION));
const GUARD_RULES = {
  ...RUNNER_RULES,
  ...{ guard: TEXTS, label: TEXTS, category: TEXTS, source: TEXTS, id: TEXTS, limit: wholeNumber(1, 10_000_000) },
  model: rule("a moderator's name or a function, or a list of them", MODERATOR.or(MODERATOR.array())),
  threshold: rule(
    "a number above 0, and at most 1",
    SHARE.refine((value) => value !== 0),
  ),
  cascade: rule("true, false or a score up to 0.8", FLAG.or(SHARE.refine((value) => !(value > 0.8)))),
  scope: TEXT,
  repeat: EXPERIMENT_RULES.repeat,
  timeoutMs: wholeNumber(0, DAY_MS),
  untilSettled: FLAG,
  dryRun: FLAG,
};
const RECALL_RULES = {
  syntheticPhi: rule("true, or a number of texts up to 1000000", FLAG.refine(Boolean).or(wholeNumber(1, 1_000_000))),
  seed: wholeNumber(0, 2 ** 32 - 1),
  sidecar: rule("an http or https URL", (value) => parseHttpUrl(String(value)) !== undefined),
  sidecarTimeoutMs: wholeNumber(0, DAY_MS),
};
const RULES = {
  ...{ ...EXPERIMENT_RULES, ...GUARD_RULES, ...RECALL_RULES },
  datasets: TEXTS,
  maxMissed: SHARE,
  maxFalseAlarms: SHARE,
} satisfies Record<keyof EvaluateOptions, Rule>;

/** Measures the guards, or the PII detectors, and returns what `modelrig eval --format json` prints. */
export function evaluate(options: EvaluateOptions & { dryRun: true }): Promise<EvalPreview>;
export function evaluate(options?: EvaluateOptions): Promise<PrintedRun<EvalRun | RecallRun>>;
export async function evaluate(options: EvaluateOptions = {}) {
  checkOptions("evaluate", options, RULES);
  options.signal?.throwIfAborted();
  const experiment = await evalExperiment(options);
  return options.dryRun && experiment.preview ? experiment.preview() : runQuietly(experiment, options);
}

/** Cases with a `label` measure the guards. Texts with `spans`, and generated ones, measure PII recall. */
export async function evalExperiment(
  options: EvaluateOptions,
): Promise<ExperimentFor<EvalRun | RecallRun> & { preview?(): Promise<EvalPreview> }> {
  const dataset = await readDataset(chooseDatasets(options));
  const measuresGuards = dataset.guardCases.length > 0;
  // An option that does nothing here would let someone believe that it was measured.
  const misplaced = Object.entries(options).find(
    ([name, value]) => value !== undefined && value !== false && name in (measuresGuards ? RECALL_RULES : GUARD_RULES),
  )?.[0];
  if (misplaced) {
    const flag = misplaced.replace(/Ms$/, "").replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
    const measured = measuresGuards ? "the guards, on cases with a `label`" : "PII recall, on texts with `spans`";
    throw new ModelrigError("eval/misplaced-option", `--${flag} has no effect when measuring ${measured}.`);
  }
  if (measuresGuards) {
    const experiment = guardExperiment(dataset, options);
    return { ...experiment, settling: options.untilSettled ? settleGates([...experiment.cases], options) : undefined };
  }
  return (await import("./recall/recall-experiment.js")).recallExperiment(dataset, options);
}

function chooseDatasets({ datasets = [], syntheticPhi, project }: EvaluateOptions): string[] {
  if (datasets.length > 0 || syntheticPhi) return datasets;
  const own = join(projectFolder(project), "datasets");
  return [isFolder(own) ? own : bundledFolder()];
}
