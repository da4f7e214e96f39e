import { readdirSync } from "node:fs";
import { type Command, InvalidArgumentError } from "commander";
import { packagePath } from "../base/package-path.js";
import { createModels } from "../models/create-models.js";
import { endpointSettings } from "../models/resolve-endpoint.js";
import type { Project } from "../project/load-project.js";
import type { Shard } from "../report/report.js";
import { runTrials, type TrialPlan, type TrialRun } from "../trials/run-trials.js";
import { amount, wholeNumber } from "./flag-values.js";
import { showProgress } from "./show-progress.js";
import { onStopSignal } from "./stop-signal.js";

export interface RunnerFlags {
  concurrency: number;
  retries: number;
  budgetUsd?: number;
  record?: string;
  replay?: string;
  resume?: boolean;
  shard?: Shard;
}

const LARGE_RUN = 20_000;
const NOTHING_TO_RESUME =
  "Starting from the beginning: no unfinished run has the same cases, models, endpoints, settings and modelrig build.";

export function addRunnerOptions(command: Command): Command {
  return command
    .optionsGroup("Runner:")
    .option("--concurrency <n>", "trials at once; lowered while the provider answers 429", wholeNumber(1, 256), 8)
    .option("--retries <n>", "further attempts after a 429, 5xx or network fault", wholeNumber(0, 10), 2)
    .option("--budget-usd <amount>", "stop before spending more than this", amount)
    .option("--resume", "go on from where the same command stopped")
    .option("--record <file>", "save the models' replies")
    .option("--replay <file>", "use saved replies, and call no model")
    .option("--shard <i/n>", "run one of n parts; `modelrig report` merges them", parseShard)
    .optionsGroup("Options:");
}

/** Runs a plan with a progress display and Ctrl-C handling. The run log outlives `save`, in case that fails. */
export async function runPlan<Trial, Result>(
  plan: TrialPlan<Trial, Result>,
  { config, stateDir }: Project,
  flags: RunnerFlags,
  save: (run: TrialRun<Result>) => Promise<void>,
): Promise<void> {
  // V8 lets the heap grow to four times what is live before it collects, which doubles a large run's peak memory.
  if (plan.trials.length > LARGE_RUN) (await import("node:v8")).setFlagsFromString("--heap-growing-percent=30");
  const progress = await showProgress(plan.kind, plan.trials.length);
  const interrupt = onStopSignal();
  interrupt.signal.onabort = () =>
    progress.say("Letting calls in flight finish. Ctrl-C again stops at once; --resume goes on either way.");

  const run = await runTrials(plan, {
    ...flags,
    models: createModels({ providers: config.providers }),
    stateDir,
    // The build's file names hold digests of its code, so they change with any prompt or detector.
    setting: [endpointSettings(config.providers ?? {}, process.env), readdirSync(packagePath("dist", "chunks")).sort()],
    interrupt: interrupt.signal,
    onResume: (done) =>
      progress.say(done > 0 ? `Resumed with ${done} of ${plan.trials.length} trials already done.` : NOTHING_TO_RESUME),
    onProgress: progress.update,
  }).finally(() => {
    progress.stop();
    interrupt.release();
  });

  await save(run);
  run.finish();
}

function parseShard(text: string): Shard {
  const [index = 0, count = 0] = /^\d+\/\d+$/.test(text) ? text.split("/").map(Number) : [];
  if (index < 1 || index > count) throw new InvalidArgumentError("Give a part and the number of parts, such as 2/4.");
  return { index, count };
}
