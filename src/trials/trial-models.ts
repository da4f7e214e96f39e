import { type Clock, isTimeout } from "../base/clock.js";
import { cached } from "../base/collections.js";
import { ModelrigError } from "../base/errors.js";
import { addUsage, NO_USAGE, type Usage } from "../base/usage.js";
import { estimateCostUsd } from "../models/estimate.js";
import type { Model, ModelSource } from "../models/model.js";
import type { TransientFault } from "../models/model-error.js";
import { openRecording } from "./recording.js";
import { retrying, type Throttle } from "./retrying.js";

export interface ModelOptions {
  models: ModelSource;
  /** Further attempts at a call that met a transient fault. */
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
  gaveUpOn: Record<string, TransientFault>;
  replayedModels: string[];
}

/** The models that trials call: recorded replies first, then the budget, then retries, then the provider. */
export function openTrialModels(options: ModelOptions, clock: Clock, throttle: Throttle) {
  const recording = openRecording(options);
  const budget = options.budgetUsd === undefined ? undefined : new Budget(options.budgetUsd);
  const tally = { spent: NO_USAGE, retried: 0, gaveUpOn: {} as CallTally["gaveUpOn"] };
  const liveModels = new Map<string, Model>();

  function connect(id: string, plain: Model): Model {
    const model = retrying(plain, {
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
      async complete(request, signal, onText) {
        const reply = await model.complete(request, signal, onText);
        tally.spent = addUsage(tally.spent, reply.usage);
        return reply;
      },
    };
  }

  return {
    forTrial(trialId: string, onRefusal: (error: ModelrigError) => Error): ModelSource {
      const wrapped = new Map<string, Model>();
      const open = (id: string, create: ModelSource) =>
        cached(wrapped, id, () => {
          const live = cached(liveModels, id, () => connect(id, create(id)));
          return recording.wrap(budget?.wrap(live, onRefusal) ?? live, trialId);
        });
      const adopt = (model: Model) => open(model.id, () => model);
      return Object.assign((id: string) => open(id, options.models), { adopt });
    },
    tally: (): CallTally => ({ ...tally, replayedModels: [...recording.replayedModels] }),
    close: recording.close,
  };
}

/** Holds back a call's likely cost before it is sent, so that calls in flight cannot together overspend. */
export class Budget {
  #remainingUsd: number;
  #reservedUsd = 0;
  readonly #inFlight = new Set<Promise<unknown>>();

  constructor(limitUsd: number) {
    this.#remainingUsd = limitUsd;
  }

  /** `refuse` gives the error for a call that the budget cannot cover. */
  wrap(model: Model, refuse: (error: ModelrigError) => Error): Model {
    return {
      ...model,
      complete: async (request, signal, onText) => {
        if (!model.price) {
          const fix = "Add it under `providers.<name>.prices` in rig.yaml, or drop --budget-usd.";
          throw refuse(new ModelrigError("budget/unknown-price", `The price of ${model.id} is not known. ${fix}`));
        }
        const estimateUsd = estimateCostUsd(request, model.price);
        while (this.#reservedUsd + estimateUsd > this.#remainingUsd) {
          if (this.#inFlight.size === 0) throw refuse(new BudgetSpent());
          await Promise.race(this.#inFlight);
        }

        this.#reservedUsd += estimateUsd;
        const call = model.complete(request, signal, onText);
        const accounted: Promise<unknown> = call
          // When a server reports no usage, the estimate is charged.
          .then(({ usage }) => (usage.inputTokens > 0 ? (usage.costUsd ?? estimateUsd) : estimateUsd))
          // A provider bills a call that we stopped waiting for.
          .catch((error) => (isTimeout(error) ? estimateUsd : 0))
          .then((costUsd) => {
            this.#remainingUsd -= costUsd;
            this.#reservedUsd -= estimateUsd;
            this.#inFlight.delete(accounted);
          });
        this.#inFlight.add(accounted);
        return call;
      },
    };
  }
}

export class BudgetSpent extends ModelrigError {
  constructor() {
    super("budget/spent", "The budget is spent.");
  }
}
