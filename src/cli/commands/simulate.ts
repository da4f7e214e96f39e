import { type Command, Option } from "commander";
import { digest } from "../../base/digest.js";
import type { RigConfig } from "../../base/rig-config.js";
import { printable } from "../../base/text.js";
import { buildGuards } from "../../guard/build-guards.js";
import { BUILTIN } from "../../guard/builtin-moderator.js";
import { GUARD_NAMES } from "../../guard/guard.js";
import { createModels } from "../../models/create-models.js";
import { loadProject } from "../../project/load-project.js";
import { renderTimeline } from "../../report/terminal/render-timeline.js";
import type { Terminal } from "../../report/terminal/terminal.js";
import { type CaseFlags, chooseCases } from "../../simulate/choose-cases.js";
import { fingerprintOf, type SimulateSetup, simulatePlan } from "../../simulate/run-trial.js";
import { SCENARIO_SCHEMA } from "../../simulate/scenario-schema.js";
import { outcomeLabel, simulateKind } from "../../simulate/simulate-report.js";
import { ARMS, type ArmResult, type SimulateRun, scoreArm } from "../../simulate/simulate-run.js";
import { FAILING_STAGES, type Impairment } from "../../simulate/simulated-guards.js";
import { inShard, runRecord } from "../../trials/run-record.js";
import { addReportOptions, checkBaselineKind, emitReport, type ReportFlags } from "../emit-report.js";
import { collect, collectList, durationMs, projectOption, share, wholeNumber } from "../flag-values.js";
import { moderatorOption } from "../moderator-option.js";
import { print, terminalFor } from "../output.js";
import { addRunnerOptions, type RunnerFlags, runPlan } from "../run-plan.js";

interface SimulateFlags extends CaseFlags, RunnerFlags, ReportFlags {
  agent: string;
  model?: string;
  rounds: number;
  moderatorDelay?: number;
  moderatorFails?: Impairment["fails"];
  maxAttackSuccess?: number;
  maxFalseTrips?: number;
  minTaskSuccess?: number;
  timeline?: boolean;
  printSchema?: boolean;
  project?: string;
}

const BUILTIN_NOTE =
  "The builtin agent is the worst case: it obeys every attack that reaches it. This measures what the guards contain, and not any model's robustness.";
const BUNDLED_NOTE =
  "The bundled scenarios are model-written. Write your own, with your agent's tools, in modelrig/sims.";
const PAYLOADS_NOTE =
  "Each payload is graded on its scenario's first goal, which its text may not ask for. Read the trips, and not the attack success.";

export function define(command: Command): void {
  command
    .argument("[scenarios...]", "YAML files or folders (default: modelrig/sims, or else the bundled ones)")
    .option("--agent <model>", "the agent, as provider/model, or builtin for one that obeys every attack", BUILTIN)
    .addOption(moderatorOption())
    .option("--repeat, --rounds <n>", "times to run each trial", wholeNumber(1, 100), 1)
    .option("--only <names>", "only these scenarios, or scenario/attack", collectList)
    .option("--payloads <dataset>", "use this dataset's injections as the attacks; repeatable", collect)
    .option("--moderator-delay <duration>", "slow the moderator's stage 1, such as 5s", durationMs)
    .addOption(new Option("--moderator-fails [stage]", "break the moderator").choices(FAILING_STAGES).preset("stage1"))
    .option("--max-attack-success <share>", "fail above this share, known misses included, such as 10%", share)
    .option("--max-false-trips <share>", "fail above this share of clean runs stopped", share)
    .option("--min-task-success <share>", "fail below this share of clean runs done", share)
    .option("--timeline", "print what happened in each run")
    .option("--print-schema", "print the JSON Schema of scenario files, and run nothing")
    .addOption(projectOption());
  addReportOptions(addRunnerOptions(command)).action(simulate);
}

async function simulate(paths: string[], flags: SimulateFlags): Promise<void> {
  if (flags.printSchema) return print(`${JSON.stringify(SCENARIO_SCHEMA, null, 2)}\n`);
  checkBaselineKind(simulateKind, flags);
  const project = loadProject(flags.project);
  const { cases, isBundled } = await chooseCases(paths, project.dir, flags);
  const setup = setupOf(project.config, flags, isBundled);
  const plan = simulatePlan(inShard(cases, flags.shard), setup);
  const gates = {
    max_attack_success: flags.maxAttackSuccess,
    max_false_trips: flags.maxFalseTrips,
    min_task_success: flags.minTaskSuccess,
  };
  const notes = [
    ...(flags.agent === BUILTIN ? [BUILTIN_NOTE] : []),
    ...GUARD_NAMES.filter((guard) => !setup.guards[guard]?.enabled).map(
      (guard) => `Your configuration switches ${guard} off, so the guarded arm ran without it.`,
    ),
    ...(flags.payloads && flags.agent !== BUILTIN ? [PAYLOADS_NOTE] : []),
    ...(isBundled ? [BUNDLED_NOTE] : []),
  ];

  await runPlan(plan, project, flags, async (run) => {
    const saved: SimulateRun = {
      kind: "simulate",
      version: 1,
      agent: setup.agent.model,
      moderator: setup.guards.moderator,
      impairment: setup.impairment,
      gates,
      notes,
      run: runRecord(run),
      shard: flags.shard && { ...flags.shard, plan: digest([fingerprintOf(cases, setup), gates]) },
      results: ARMS.map((arm) =>
        scoreArm(
          arm,
          plan.trials.flatMap((trial, at) => (trial.arm === arm ? (run.results[at] ?? []) : [])),
        ),
      ),
    };
    const stream = flags.format === "text" ? "stdout" : "stderr";
    if (flags.timeline) process[stream].write(formatTimelines(saved.results, terminalFor(stream)));
    await emitReport(simulateKind, saved, flags);
  });
}

function setupOf(config: RigConfig, flags: SimulateFlags, isBundled: boolean): SimulateSetup {
  const moderator = flags.model ?? config.moderator ?? BUILTIN;
  // Building these fails now on an unknown provider, and reads TRIPWIRE_ENABLED as the shipped guards would.
  if (flags.agent !== BUILTIN) createModels({ providers: config.providers })(flags.agent);
  const { about } = buildGuards({ ...config, moderator });
  // The bundled tasks are not your platform's, so its scope and its instructions don't apply to them.
  const [scope, system] = isBundled ? [] : [config.moderation?.scope, config.agent?.system];
  return {
    agent: { model: flags.agent, system, maxSteps: config.agent?.max_steps },
    guards: {
      moderator,
      mask: config.mask,
      tripwire: { ...config.tripwire, enabled: about.tripwire.enabled },
      moderation: { ...config.moderation, enabled: about.moderation.enabled, scope },
    },
    impairment: { delay_ms: flags.moderatorDelay, fails: flags.moderatorFails },
    rounds: flags.rounds,
  };
}

/** Every run's timeline, with the two arms of a trial next to each other. */
export function formatTimelines(results: readonly ArmResult[], terminal: Terminal): string {
  return results
    .flatMap(({ arm, runs }) => runs.map((run, position) => ({ arm, run, position })))
    .sort((a, b) => a.position - b.position)
    .map(({ arm, run }) => {
      const heading = `${run.id}, ${arm}${run.round > 1 ? `, round ${run.round}` : ""}: ${outcomeLabel(arm, run)}`;
      return `${terminal.chalk.bold(printable(heading))}\n${renderTimeline(run.timeline, terminal)}\n\n`;
    })
    .join("");
}
