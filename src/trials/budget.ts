import { isTimeout } from "../base/clock.js";
import { ModelrigError } from "../base/errors.js";
import { estimateCostUsd } from "../models/estimate.js";
import type { Model } from "../models/model.js";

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
      complete: async (request, signal) => {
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
        const call = model.complete(request, signal);
        const accounted: Promise<unknown> = call
          // A server that reports no usage isn't free.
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
