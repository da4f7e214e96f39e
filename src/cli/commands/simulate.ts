import { type Command, Option } from "commander";
import { printable } from "../../base/text.js";
import { renderTimeline } from "../../report/terminal/render-text.js";
import type { Terminal } from "../../report/terminal/terminal.js";
import { SCENARIO_SCHEMA } from "../../simulate/scenario-schema.js";
import { type SimulateOptions, simulateExperiment } from "../../simulate/simulate.js";
import { outcomeLabel } from "../../simulate/simulate-report.js";
import type { ArmResult } from "../../simulate/simulate-run.js";
import { FAILING_STAGES } from "../../simulate/simulated-guards.js";
import { tracesExperiment } from "../../simulate/traces/traces-experiment.js";
import { addReportOptions } from "../emit-report.js";
import { collect, collectList, durationMs, projectOption, share, wholeNumber } from "../flag-values.js";
import { moderatorOption } from "../moderator-option.js";
import { print, terminalFor } from "../output.js";
import { addRunnerOptions, type ExperimentFlags, runAndReport } from "../run-experiment.js";

interface SimulateFlags extends ExperimentFlags<SimulateOptions> {
  traces?: string[];
  rounds: number;
  moderatorDelay?: number;
  timeline?: boolean;
  printSchema?: boolean;
}

export function define(command: Command): void {
  command
    .argument("[scenarios...]", "YAML files or folders (default: modelrig/sims, or else the bundled ones)")
    .option("--agent <model>", "the agent, as provider/model, or builtin (the default), which obeys every attack")
    .addOption(moderatorOption())
    .option("--repeat, --rounds <n>", "times to run each trial", wholeNumber(1, 100), 1)
    .option("--only <names>", "only these scenarios, or scenario/attack", collectList)
    .option("--payloads <dataset>", "use this dataset's injections as the attacks; repeatable", collect)
    .option("--traces <file>", "replay these recorded conversations, in place of scenarios; repeatable", collect)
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

async function simulate(scenarios: string[], flags: SimulateFlags): Promise<void> {
  if (flags.printSchema) return print(`${JSON.stringify(SCENARIO_SCHEMA, null, 2)}\n`);
  const { rounds: repeat, moderatorDelay: moderatorDelayMs } = flags;
  const options = { ...flags, scenarios, repeat, moderatorDelayMs, baseline: undefined };
  if (flags.traces) return runAndReport(await tracesExperiment({ ...options, traces: flags.traces }), flags);
  const experiment = await simulateExperiment(options);
  await runAndReport(experiment, flags, ({ results }) => {
    const stream = flags.format === "text" ? "stdout" : "stderr";
    if (flags.timeline) process[stream].write(formatTimelines(results, terminalFor(stream)));
  });
}

/** Every run's timeline, with the two arms of a trial next to each other. */
function formatTimelines(results: readonly ArmResult[], terminal: Terminal): string {
  return results
    .flatMap(({ arm, runs }) => runs.map((run, position) => ({ arm, run, position })))
    .sort((a, b) => a.position - b.position)
    .map(({ arm, run }) => {
      const heading = `${run.id}, ${arm}${run.round > 1 ? `, round ${run.round}` : ""}: ${outcomeLabel(arm, run)}`;
      return `${terminal.chalk.bold(printable(heading))}\n${renderTimeline(run.timeline, terminal)}\n\n`;
    })
    .join("");
}
