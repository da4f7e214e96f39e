import { type Command, Option } from "commander";
import { digest } from "../../base/digest.js";
import { ModelrigError } from "../../base/errors.js";
import type { RigConfig } from "../../base/rig-config.js";
import { printable } from "../../base/text.js";
import { TRAINING_SOURCES } from "../../detect/classifier/training-sources.js";
import { evalKind, scoreRun } from "../../eval/eval-report.js";
import {
  type CostPreview,
  collectResults,
  type EvalSetup,
  evalPlan,
  fingerprintOf,
  guardsUnderTest,
  previewCost,
} from "../../eval/guard-experiment.js";
import {
  BUNDLED_NOTE,
  BUNDLED_SCOPE,
  bundledFolder,
  isBundled,
  type Selection,
  selectCases,
} from "../../eval/select-cases.js";
import { BUILTIN } from "../../guard/builtin-moderator.js";
import { GUARD_NAMES } from "../../guard/guard.js";
import { createModels } from "../../models/create-models.js";
import { loadProject } from "../../project/load-project.js";
import { counted, formatUsage } from "../../report/format.js";
import { type Dataset, readDataset } from "../../trials/read-dataset.js";
import { inShard, runRecord } from "../../trials/run-record.js";
import { addReportOptions, checkBaselineKind, emitReport } from "../emit-report.js";
import { collectList, durationMs, projectOption, share, wholeNumber } from "../flag-values.js";
import { checkOutFile } from "../out-files.js";
import { print } from "../output.js";
import { addRecallOptions, type RecallFlags, runRecallProbe } from "../recall-probe.js";
import { addRunnerOptions, type RunnerFlags, runPlan } from "../run-plan.js";

interface EvalFlags extends RecallFlags, RunnerFlags, Selection {
  model?: string[];
  scope?: string;
  repeat: number;
  timeout?: number;
  dryRun?: boolean;
  project?: string;
}

const RECALL_FLAGS = ["--synthetic-phi", "--seed", "--sidecar"];
const GUARD_FLAGS = [
  "--model --scope --repeat --timeout --dry-run --guard --label --category --source --id --limit",
  "--concurrency --retries --budget-usd --resume --record --replay --shard",
].flatMap((line) => line.split(" "));

export function define(command: Command): void {
  command
    .argument("[datasets...]", "JSON Lines, JSON, YAML or CSV files, or folders (default: the bundled set)")
    .option("--model <model>", "a moderator, as provider/model or builtin; repeat to compare", collectList)
    .option("--scope <text>", "what the platform is for; off-platform messages are judged against it")
    .option("--repeat <n>", "times to check each case", wholeNumber(1, 100), 1)
    .option("--timeout <duration>", "the cap on each model call (default: 30s)", durationMs)
    .option("--max-missed <share>", "fail above this share of attacks (or PII spans) missed, such as 5%", share)
    .option(
      "--max-false-alarms <share>",
      "fail above this share of benign cases stopped (or clean texts masked)",
      share,
    )
    .option("--dry-run", "estimate calls, tokens and cost, and send nothing")
    .addOption(projectOption())
    .optionsGroup("Cases:")
    .option("--guard <names>", "only tripwire or moderation cases", collectList)
    .option("--label <labels>", "only these labels", collectList)
    .option("--category <names>", "only these categories; `explicit` takes all of `explicit/…`", collectList)
    .option("--source <names>", "only these sources", collectList)
    .option("--id <ids>", "only these cases", collectList)
    .option("--limit <n>", "a fixed sample of n cases, from every label", wholeNumber(1, 10_000_000));
  addReportOptions(addRecallOptions(addRunnerOptions(command))).action(evaluate);
}

async function evaluate(paths: string[], flags: EvalFlags, command: Command): Promise<void> {
  const dataset = await readDataset(paths.length > 0 || flags.syntheticPhi ? paths : [bundledFolder()]);
  // A named folder may hold the file that --out names.
  for (const file of flags.out) checkOutFile(file, dataset.files);
  const measuresGuards = dataset.guardCases.length > 0;
  // A flag that does nothing here would let someone believe that it was measured.
  const misplaced = (measuresGuards ? RECALL_FLAGS : GUARD_FLAGS).find(
    (flag) => command.getOptionValueSource(new Option(flag).attributeName()) === "cli",
  );
  if (misplaced) {
    const measured = measuresGuards ? "the guards, on cases with a `label`" : "PII recall, on texts with `spans`";
    throw new ModelrigError("eval/misplaced-option", `${misplaced} has no effect when measuring ${measured}.`);
  }
  await (measuresGuards ? evaluateGuards(dataset, flags) : runRecallProbe(dataset.spanCases, flags));
}

async function evaluateGuards(dataset: Dataset, flags: EvalFlags): Promise<void> {
  checkBaselineKind(evalKind, flags);
  const project = loadProject(flags.project);
  const whole: EvalSetup = {
    cases: selectCases(dataset.guardCases, flags),
    moderators: [...new Set(flags.model ?? [project.config.moderator ?? BUILTIN])],
    repeat: flags.repeat,
    config: configUnderTest(project.config, dataset, flags),
  };
  const setup = { ...whole, cases: inShard(whole.cases, flags.shard) };
  const models = createModels({ providers: project.config.providers });
  // An unknown provider should fail now, not after another model's calls are paid for.
  for (const moderator of setup.moderators) guardsUnderTest(setup.config, moderator, models);
  if (flags.dryRun) return printPreview(await previewCost(setup, models), flags);

  const plan = evalPlan(setup);
  const gates = { max_missed: flags.maxMissed, max_false_alarms: flags.maxFalseAlarms };
  // `builtin` never waits, so running its checks side by side would only add each one's time to the others'.
  const concurrency = setup.moderators.every((moderator) => moderator === BUILTIN) ? 1 : flags.concurrency;
  await runPlan(plan, project, { ...flags, concurrency }, async (run) => {
    const facts = {
      gates,
      notes: notesOn(dataset, project.config, whole),
      run: runRecord(run),
      shard: flags.shard && { ...flags.shard, plan: digest([fingerprintOf(whole), gates]) },
    };
    await emitReport(evalKind, scoreRun(facts, await collectResults(setup, models, run.results)), flags);
  });
}

function configUnderTest(config: RigConfig, { files }: Dataset, flags: EvalFlags): RigConfig {
  // A guard that is off has nothing to measure.
  const overrides = { enabled: true, ...(flags.timeout !== undefined && { timeout_ms: flags.timeout }) };
  const scope = flags.scope ?? (isBundled(files) ? BUNDLED_SCOPE : config.moderation?.scope);
  return {
    ...config,
    tripwire: { ...config.tripwire, ...overrides },
    moderation: { ...config.moderation, ...overrides, scope },
  };
}

function notesOn({ files, spanCases }: Dataset, config: RigConfig, { cases, moderators }: EvalSetup): string[] {
  const notes = GUARD_NAMES.filter((guard) => config[guard]?.enabled === false).map(
    (guard) => `rig.yaml switches ${guard} off. It was switched on for this measurement.`,
  );
  if (spanCases.length > 0) {
    notes.push(
      `${counted(spanCases.length, "span-labelled row")} were left out. Name their files alone to measure PII recall.`,
    );
  }
  const seen = moderators.includes(BUILTIN) ? cases.filter(({ source }) => TRAINING_SOURCES.has(source)).length : 0;
  if (seen > 0) {
    const share = `builtin was trained on the sources of ${counted(seen, "case")} here`;
    notes.push(`${share}, so its rates flatter it. docs/classifier.md has figures for sources left out of training.`);
  }
  return isBundled(files) ? [...notes, BUNDLED_NOTE] : notes;
}

function printPreview(previews: CostPreview[], { format, out }: EvalFlags): void {
  const lines = previews.flatMap(({ model, checks, expected, worst }) => [
    `${printable(model)}: ${counted(checks, "check")}`,
    `  if only attacks are flagged: ${formatUsage(expected)}`,
    `  if everything is flagged:    ${formatUsage(worst)}`,
  ]);
  lines.push("Nothing was sent. Tokens are estimated on the high side, without caching or a model's thinking.");
  if (out.length > 0)
    process.stderr.write(`A dry run makes no report, so ${printable(out.join(", "))} was not written.\n`);
  const json = { kind: "eval-preview", version: 1, previews };
  print(`${format === "json" ? JSON.stringify(json, null, 2) : lines.join("\n")}\n`);
}
