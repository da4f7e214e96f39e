import type { Clock } from "../base/clock.js";
import { cached } from "../base/collections.js";
import type { ModelrigError } from "../base/errors.js";
import { addUsage, NO_USAGE, type Usage } from "../base/usage.js";
import type { Model, ModelSource } from "../models/model.js";
import type { PassingFault } from "../models/model-error.js";
import { Budget } from "./budget.js";
import { openRecording } from "./recording.js";
import type { Throttle } from "./retrying.js";
import { retrying } from "./retrying.js";

export interface ModelOptions {
  models: ModelSource;
  /** Further attempts at a call that met a passing fault. */
  retries: number;
  budgetUsd?: number;
  record?: string;
  replay?: string;
}

/** What happened to a run's model calls. */
export interface CallTally {
  /** Live calls of this invocation: not replayed ones, nor those of a run that it resumed. */
  spent: Usage;
  retried: number;
  /** Models that failed so often that the rest were not sent. */
  gaveUpOn: Record<string, PassingFault>;
  replayedModels: string[];
}

/** The models that trials call: recorded replies first, then the budget, then retries, then the provider. */
export function openTrialModels(options: ModelOptions, clock: Clock, throttle: Throttle) {
  const recording = openRecording(options);
  const budget = options.budgetUsd === undefined ? undefined : new Budget(options.budgetUsd);
  const tally = { spent: NO_USAGE, retried: 0, gaveUpOn: {} as CallTally["gaveUpOn"] };
  const liveModels = new Map<string, Model>();

  function connect(id: string): Model {
    const model = retrying(options.models(id), {
      retries: options.retries,
      clock,
      throttle,
      onRetry: () => tally.retried++,
      onGiveUp: (fault) => {
        tally.gaveUpOn[id] = fault;
      },
    });
    return {
      ...model,
      async complete(request, signal) {
        const reply = await model.complete(request, signal);
        tally.spent = addUsage(tally.spent, reply.usage);
        return reply;
      },
    };
  }

  return {
    forTrial(trialId: string, onRefusal: (error: ModelrigError) => Error): ModelSource {
      const wrapped = new Map<string, Model>();
      return (id) =>
        cached(wrapped, id, () => {
          const live = cached(liveModels, id, connect);
          return recording.wrap(budget?.wrap(live, onRefusal) ?? live, trialId);
        });
    },
    tally: (): CallTally => ({ ...tally, replayedModels: [...recording.replayedModels] }),
    close: recording.close,
  };
}
