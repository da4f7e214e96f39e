import { type Command, InvalidArgumentError } from "commander";
import { type EvaluateOptions, evalExperiment } from "../../eval/evaluate.js";
import type { EvalPreview } from "../../eval/guard-experiment.js";
import { counted, formatUsage } from "../../report/format.js";
import { addReportOptions } from "../emit-report.js";
import { collectList, durationMs, projectOption, share, wholeNumber } from "../flag-values.js";
import { MODERATOR_FORMS } from "../moderator-option.js";
import { addRunnerOptions, type ExperimentFlags, printPreview, runAndReport } from "../run-experiment.js";
import { addSidecarOptions, type SidecarFlags } from "../sidecar-flags.js";

type EvalFlags = ExperimentFlags<EvaluateOptions> & SidecarFlags & { timeout?: number };

export function define(command: Command): void {
  command
    .argument("[datasets...]", "JSON Lines, JSON, YAML or CSV (default: modelrig/datasets, or else the bundled set)")
    .option("--model <model>", `a moderator: ${MODERATOR_FORMS}; repeat to compare`, collectList)
    .option("--threshold <score>", "the score that flags, in place of rig.yaml's", score(1))
    .option("--cascade [score]", "let builtin clear the results that it scores under this", score(0.8))
    .option("--scope <text>", "what the platform is for; off-platform messages are judged against it")
    .option("--repeat <n>", "times to check each case (default: 1)", wholeNumber(1, 100))
    .option("--timeout <duration>", "the cap on each model call (default: 30s)", durationMs)
    .option("--max-missed <share>", "fail above this share of attacks (or PII spans) missed, such as 5%", share)
    .option(
      "--max-false-alarms <share>",
      "fail above this share of benign cases stopped (or clean texts masked)",
      share,
    )
    .option("--until-settled", "take the cases in a random order, and stop once every gate is settled")
    .option("--dry-run", "estimate calls, tokens and cost, and send nothing")
    .addOption(projectOption())
    .optionsGroup("Cases:")
    .option("--guard <names>", "only tripwire or moderation cases", collectList)
    .option("--label <labels>", "only these labels", collectList)
    .option("--category <names>", "only these categories; `explicit` takes all of `explicit/…`", collectList)
    .option("--source <names>", "only these sources", collectList)
    .option("--id <ids>", "only these cases", collectList)
    .option("--limit <n>", "a fixed sample of n cases, from every label", wholeNumber(1, 10_000_000));
  addRunnerOptions(command)
    .optionsGroup("PII recall:")
    .option("--synthetic-phi [n]", "measure on n generated texts (default: 2000)", wholeNumber(1, 1_000_000))
    .option("--seed <n>", "the generator's seed (default: 1)", wholeNumber(0, 2 ** 32 - 1));
  addReportOptions(addSidecarOptions(command).optionsGroup("Options:")).action(evaluate);
}

function score(most: number) {
  return (text: string): number => {
    if (Number(text) > 0 && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a number above 0, and at most ${most}.`);
  };
}

async function evaluate(datasets: string[], flags: EvalFlags): Promise<void> {
  const { timeout: timeoutMs, sidecarTimeout: sidecarTimeoutMs } = flags;
  const experiment = await evalExperiment({ ...flags, datasets, timeoutMs, sidecarTimeoutMs, baseline: undefined });
  const preview = flags.dryRun && (await experiment.preview?.());
  return preview ? printPreview(preview, formatPreview(preview), flags) : runAndReport(experiment, flags);
}

function formatPreview({ previews }: EvalPreview): string[] {
  return [
    ...previews.flatMap(({ model, checks, expected, worst }) => [
      `${model}: ${counted(checks, "check")}`,
      `  if only attacks are flagged: ${formatUsage(expected)}`,
      `  if everything is flagged:    ${formatUsage(worst)}`,
    ]),
    "Nothing was sent. Tokens are estimated on the high side, without caching or a model's thinking.",
  ];
}
