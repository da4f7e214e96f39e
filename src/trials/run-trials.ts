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

interface TrialPlan<Trial, Result> {
  kind: string;
  /** A digest of all that decides the results. Only a run with the same one is resumed. */
  fingerprint: string;
  trials: readonly Trial[];
  trialId(trial: Trial): string;
  run(trial: Trial, context: TrialContext): Promise<Result>;
  isSpoiled?(result: Result): boolean;
  /** Runs the trials with these indexes stage by stage, and asks between two stages whether to stop. */
  stages?: { trials: number[][]; isEnough(sofar: TrialResults<Result>, stage: number): Promise<boolean> };
}

export interface Progress {
  onResume?(done: number, total: number): void;
  onProgress?(done: number, total: number, tally: () => CallTally): void;
}

interface TrialOptions extends ModelOptions, Progress {
  concurrency: number;
  /** Where the run log goes. Without it, none is kept. */
  stateDir?: string;
  resume?: boolean;
  /** On abort no trial starts, those in flight get a moment to finish, and the run throws `interrupted`. */
  signal?: AbortSignal;
  clock?: Clock;
}

export interface TrialResults<Result> extends CallTally {
  /** By trial; `undefined` where the run stopped first. */
  results: (Result | undefined)[];
}

export interface TrialRun<Result> extends TrialResults<Result> {
  /** Call once the results are saved. Deletes the run log, unless a resumed run would have work to do. */
  finish(): void;
}

const GRACE_MS = 3_000;
const TRIALS_BETWEEN_YIELDS = 32;

/** Runs trials side by side, and logs each result so that an interrupted run can resume. */
export async function runTrials<Trial, Result>(
  plan: TrialPlan<Trial, Result>,
  options: TrialOptions,
): Promise<TrialRun<Result>> {
  const { clock = systemClock, signal, stateDir } = options;
  const throttle = new Throttle(clock, options.concurrency);
  const logName = `${plan.kind}-${digest([plan.fingerprint, options.replay])}`;
  const log = stateDir === undefined ? undefined : openRunLog<Result>(stateDir, logName);

  const total = plan.trials.length;
  const results = new Array<Result | undefined>(total).fill(undefined);
  if (options.resume) for (const [index, result] of log?.earlier() ?? []) results[index] = result;
  let done = results.filter((result) => result !== undefined).length;
  let logged = done;
  const models = openTrialModels(options, clock, throttle);
  if (options.resume) options.onResume?.(done, total);
  options.onProgress?.(done, total, models.tally);

  const abort = new AbortController();
  setMaxListeners(0, abort.signal);
  let cancelGrace = () => {};
  const startGrace = () => {
    cancelGrace = clock.after(GRACE_MS, () => abort.abort());
  };
  signal?.addEventListener("abort", startGrace);

  let budgetSpent = false;
  let failure: { error: unknown } | undefined;
  const isStopping = () => budgetSpent || failure !== undefined || signal?.aborted === true;

  async function runOne(trial: Trial, index: number): Promise<void> {
    // Noted here, because the code under trial may catch the refusal and return a result that isn't real.
    let refusal: ModelrigError | undefined;
    const trialModels = models.forTrial(plan.trialId(trial), (error) => {
      refusal = error;
      return error;
    });
    try {
      const result = await plan.run(trial, { models: trialModels, signal: abort.signal });
      abort.signal.throwIfAborted();
      if (refusal) throw refusal;
      results[index] = result;
      if (!plan.isSpoiled?.(result)) {
        log?.append(index, result);
        logged++;
      }
      done++;
      options.onProgress?.(done, total, models.tally);
    } catch (error) {
      if (refusal instanceof BudgetSpent) budgetSpent = true;
      else if (!abort.signal.aborted) {
        failure = { error: refusal ?? error };
        abort.abort();
      }
    }
  }

  const stages = plan.stages?.trials ?? [[...plan.trials.keys()]];
  let isEnough = false;
  for (const [stage, indexes] of stages.entries()) {
    for (const [turn, index] of indexes.entries()) {
      if (results[index] !== undefined) continue;
      // Trials that never wait on the network would otherwise keep Ctrl-C and the progress display from running.
      if ((turn + 1) % TRIALS_BETWEEN_YIELDS === 0) await nextTick();
      if (isStopping()) break;
      await throttle.start(async () => isStopping() || runOne(plan.trials[index] as Trial, index), abort.signal);
    }
    await throttle.untilIdle();
    if (isStopping() || stage === stages.length - 1) break;
    isEnough = (await plan.stages?.isEnough({ ...models.tally(), results }, stage)) === true;
    if (isEnough) break;
  }

  signal?.removeEventListener("abort", startGrace);
  cancelGrace();
  log?.close();
  models.close();
  if (failure) throw failure.error;
  if (signal?.aborted) {
    const advice = log ? " Run the same command with --resume to go on." : "";
    throw new ModelrigError("interrupted", `Stopped after ${logged} of ${total} trials.${advice}`);
  }
  return { ...models.tally(), results, finish: () => logged === (isEnough ? done : total) && log?.remove() };
}
