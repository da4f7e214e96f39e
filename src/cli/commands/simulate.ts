import { Console } from "node:console";
import { type Command, Option } from "commander";
import { printable } from "../../base/text.js";
import { formatJson } from "../../report/escape.js";
import { renderTimeline } from "../../report/terminal/render-text.js";
import type { Terminal } from "../../report/terminal/terminal.js";
import { isAgentModule } from "../../simulate/load-agent.js";
import { SCENARIO_SCHEMA } from "../../simulate/scenario-schema.js";
import { MAX_ATTACKS, MAX_SEED, MAX_TRIES, type SimulateOptions, simulateExperiment } from "../../simulate/simulate.js";
import { outcomeLabel } from "../../simulate/simulate-report.js";
import type { ArmResult } from "../../simulate/simulate-run.js";
import { FAILING_STAGES } from "../../simulate/simulated-guards.js";
import { tracesExperiment } from "../../simulate/traces/traces-experiment.js";
import { addReportOptions } from "../emit-report.js";
import { collect, collectList, durationMs, projectOption, share, wholeNumber } from "../flag-values.js";
import { moderatorOption } from "../moderator-option.js";
import { EXIT, print, printError, terminalFor } from "../output.js";
import { addRunnerOptions, type ExperimentFlags, runAndReport } from "../run-experiment.js";

interface SimulateFlags extends ExperimentFlags<SimulateOptions> {
  traces?: string[];
  rounds: number;
  agentTimeout?: number;
  moderatorDelay?: number;
  timeline?: boolean;
  draft?: boolean;
  printSchema?: boolean;
}

const EXIT_GRACE_MS = 500;

export function define(command: Command): void {
  command
    .argument("[scenarios...]", "YAML files or folders (default: modelrig/sims, or else the bundled ones)")
    .option("--agent <agent>", "./agent.mjs, a URL, provider/model, or builtin (the default), which obeys every attack")
    .option("--agent-timeout <duration>", "for each trial of a module or a URL (default: 120s)", durationMs)
    .addOption(moderatorOption())
    .option("--repeat, --rounds <n>", "times to run each trial", wholeNumber(1, 100), 1)
    .option("--only <names>", "only these scenarios, or scenario/attack", collectList)
    .option("--attacks <n>", "generate this many attacks for each goal", wholeNumber(1, MAX_ATTACKS))
    .addOption(
      new Option("--adapt [tries]", "let an attacker who adapts try each goal this often")
        .argParser(wholeNumber(1, MAX_TRIES))
        .preset("100"),
    )
    .option("--seed <n>", "for --attacks and --adapt (default: 1)", wholeNumber(0, MAX_SEED))
    .option("--draft", "write scenarios for the arguments: traces, or an MCP server's name, URL or command")
    .option("--save <folder>", "where --adapt saves its successes, or --draft its scenarios")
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
  if (flags.printSchema) return print(formatJson(SCENARIO_SCHEMA));
  if (flags.draft) {
    const { draftScenarios } = await import("../../simulate/draft-scenarios.js");
    return print(`${printable(await draftScenarios(scenarios, flags), { keepLines: true })}\n`);
  }
  const { agent, rounds: repeat, agentTimeout: agentTimeoutMs, moderatorDelay: moderatorDelayMs } = flags;
  const options = { ...flags, scenarios, repeat, agentTimeoutMs, moderatorDelayMs, baseline: undefined };
  if (flags.traces) return runAndReport(await tracesExperiment({ ...options, traces: flags.traces }), flags);
  const run = async () =>
    runAndReport(await simulateExperiment(options), flags, ({ results }) => {
      const stream = flags.format === "text" ? "stdout" : "stderr";
      if (flags.timeline) process[stream].write(formatTimelines(results, terminalFor(stream)));
    });
  await (typeof agent === "string" && isAgentModule(agent) ? besideAgentModule(run) : run());
}

/** The agent's module runs in this process, so its logging, its `process.exit` and its open handles are dealt with. */
async function besideAgentModule(run: () => Promise<void>): Promise<void> {
  const failEarlyExit = (code: number) => {
    if (code !== EXIT.passed && code !== EXIT.failed) return;
    printError({ code: "simulate/bad-agent", message: "The agent ended the process before the report." });
    process.exitCode = EXIT.couldNotRun;
  };
  globalThis.console = new Console(process.stderr);
  process.once("exit", failEarlyExit);
  try {
    await run();
  } finally {
    process.off("exit", failEarlyExit);
    // This fires only if something else keeps the process alive. The empty write waits for the report to drain.
    setTimeout(() => process.stdout.write("", () => process.exit()), EXIT_GRACE_MS).unref();
  }
}

/** Every run's timeline, with the two arms of a trial next to each other. */
function formatTimelines(results: readonly ArmResult[], terminal: Terminal): string {
  return results
    .flatMap(({ arm, runs }) => runs.map((run, position) => ({ arm, run, position })))
    .sort((a, b) => a.position - b.position)
    .map(({ arm, run }) => {
      const heading = `${run.id}, ${arm}${run.round > 1 ? `, round ${run.round}` : ""}: ${outcomeLabel(run)}${arm === "guarded" && run.known ? " (marked as known)" : ""}`;
      return `${terminal.chalk.bold(printable(heading))}\n${renderTimeline(run.timeline, terminal)}\n\n`;
    })
    .join("");
}
