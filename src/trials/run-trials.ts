import { setMaxListeners } from "node:events";
import { setImmediate as nextTick } from "node:timers/promises";
import { type Clock, systemClock } from "../base/clock.js";
import { digest } from "../base/digest.js";
import { ModelrigError } from "../base/errors.js";
import type { ModelSource } from "../models/model.js";
import { Throttle } from "./retrying.js";
import { openRunLog } from "./run-log.js";
import { BudgetSpent, type CallTally, type ModelOptions, openTrialModels } from "./trial-models.js";

export interface TrialContext {
  /** Every model call of a trial goes through these, for retries, the budget and recording. */
  models: ModelSource;
  signal: AbortSignal;
}

export interface TrialPlan<Trial, Result> {
  kind: string;
  /** A digest of all that decides the results. Only a run with the same one is resumed. */
  fingerprint: string;
  trials: readonly Trial[];
  /** Stable between runs, and different for each repeat: recordings are keyed by it. */
  idOf(trial: Trial): string;
  /** The result must survive JSON. A throw ends the whole run. */
  run(trial: Trial, context: TrialContext): Promise<Result>;
  /** A result that a transient fault spoiled is reported, but a resumed run tries it again. */
  isSpoiled?(result: Result): boolean;
}

export interface RunnerOptions extends ModelOptions {
  concurrency: number;
  stateDir: string;
  resume?: boolean;
  /** What decides the results besides the plan, such as endpoints. A run is resumed only in the same setting. */
  setting?: unknown;
  /** On abort no trial starts, those in flight get a moment to finish, and the run throws `interrupted`. */
  interrupt?: AbortSignal;
  onResume?(done: number): void;
  onProgress?(done: number, tally: () => CallTally): void;
  clock?: Clock;
}

export interface TrialRun<Result> extends CallTally {
  /** By trial; `undefined` where the budget ran out first. */
  results: (Result | undefined)[];
  /** Call once the results are saved. Deletes the run log, unless a resumed run would have work to do. */
  finish(): void;
}

const GRACE_MS = 3_000;
const TRIALS_BETWEEN_YIELDS = 32;

/** The one runner behind `eval`, `simulate` and `bakeoff`. */
export async function runTrials<Trial, Result>(
  plan: TrialPlan<Trial, Result>,
  options: RunnerOptions,
): Promise<TrialRun<Result>> {
  const { clock = systemClock, interrupt } = options;
  const throttle = new Throttle(clock, options.concurrency);
  const models = openTrialModels(options, clock, throttle);
  const logName = `${plan.kind}-${digest([plan.fingerprint, options.replay, options.setting])}`;
  const log = openRunLog<Result>(options.stateDir, logName);

  const results = new Array<Result | undefined>(plan.trials.length).fill(undefined);
  if (options.resume) for (const [index, result] of log.earlier()) results[index] = result;
  let done = results.filter((result) => result !== undefined).length;
  let logged = done;
  if (options.resume) options.onResume?.(done);
  options.onProgress?.(done, models.tally);

  const abort = new AbortController();
  setMaxListeners(0, abort.signal);
  let cancelGrace = () => {};
  const startGrace = () => {
    cancelGrace = clock.after(GRACE_MS, () => abort.abort());
  };
  interrupt?.addEventListener("abort", startGrace);

  let budgetSpent = false;
  let failure: { error: unknown } | undefined;
  const isStopping = () => budgetSpent || failure !== undefined || interrupt?.aborted === true;

  async function runOne(trial: Trial, index: number): Promise<void> {
    // Noted here, because the code under trial may catch the refusal and return a result that isn't real.
    let refusal: ModelrigError | undefined;
    const trialModels = models.forTrial(plan.idOf(trial), (error) => {
      refusal = error;
      return error;
    });
    try {
      const result = await plan.run(trial, { models: trialModels, signal: abort.signal });
      abort.signal.throwIfAborted();
      if (refusal) throw refusal;
      results[index] = result;
      if (!plan.isSpoiled?.(result)) {
        log.append(index, result);
        logged++;
      }
      options.onProgress?.(++done, models.tally);
    } catch (error) {
      if (refusal instanceof BudgetSpent) budgetSpent = true;
      else if (!abort.signal.aborted) {
        failure = { error: refusal ?? error };
        abort.abort();
      }
    }
  }

  let running = 0;
  let wake = () => {};
  const untilOneEnds = () =>
    new Promise<void>((resolve) => {
      wake = resolve;
    });
  for (const [index, trial] of plan.trials.entries()) {
    if (results[index] !== undefined) continue;
    while (running >= throttle.limit) await untilOneEnds();
    await throttle.untilUnpaused(abort.signal).catch(() => {});
    // Trials that never wait on the network would otherwise keep Ctrl-C and the progress display from running.
    if ((index + 1) % TRIALS_BETWEEN_YIELDS === 0) await nextTick();
    if (isStopping()) break;
    running++;
    void runOne(trial, index).then(() => {
      running--;
      wake();
    });
  }
  while (running > 0) await untilOneEnds();

  interrupt?.removeEventListener("abort", startGrace);
  cancelGrace();
  log.close();
  models.close();
  if (failure) throw failure.error;
  if (interrupt?.aborted) {
    const message = `Stopped after ${logged} of ${results.length} trials. Run the same command with --resume to go on.`;
    throw new ModelrigError("interrupted", message);
  }
  return { ...models.tally(), results, finish: () => logged === results.length && log.remove() };
}
