import { type Clock, sleep } from "../core/clock.js";
import { isTimeout } from "../core/deadline.js";
import type { Model } from "../models/model.js";
import { isPassing, ModelError, type PassingFault } from "../models/model-error.js";
import type { Throttle } from "./throttle.js";

const FIRST_DELAY_MS = 400;
const MAX_DELAY_MS = 10_000;
export const FAILURES_BEFORE_GIVING_UP = 8;

export interface RetryPolicy {
  retries: number;
  clock: Clock;
  throttle: Throttle;
  onRetry(): void;
  onGiveUp(fault: PassingFault): void;
}

/** Retries passing faults. Once a model has failed many calls in a row, the rest fail at once, so a dead one cannot hang a run. */
export function retrying(model: Model, { retries, clock, throttle, onRetry, onGiveUp }: RetryPolicy): Model {
  let successes = 0;
  let failuresInARow = 0;
  let gaveUp: ModelError | undefined;

  const attempt: Model["complete"] = async (request, signal) => {
    for (let tries = 0; ; tries++) {
      if (gaveUp) throw gaveUp;
      try {
        return await model.complete(request, signal);
      } catch (error) {
        if (!isPassing(error)) throw error;
        const backoffMs = FIRST_DELAY_MS * 2 ** tries * (0.75 + Math.random() / 2);
        const delayMs = Math.min(MAX_DELAY_MS, error.retryAfterMs ?? backoffMs);
        if (error.fault === "rate-limit") throttle.onRateLimit(delayMs);
        if (tries >= retries) throw error;
        onRetry();
        await sleep(clock, delayMs, signal);
      }
    }
  };

  return {
    ...model,
    async complete(request, signal) {
      const successesAtStart = successes;
      try {
        const reply = await attempt(request, signal);
        successes++;
        failuresInARow = 0;
        throttle.onSuccess();
        return reply;
      } catch (error) {
        const fault = isPassing(error) ? error.fault : isTimeout(error) ? "timeout" : undefined;
        // If another call got through meanwhile, the trouble is this request, not the model.
        if (fault && successes === successesAtStart && ++failuresInARow === FAILURES_BEFORE_GIVING_UP) {
          gaveUp = new ModelError(fault, `${model.id} failed ${failuresInARow} calls in a row.`);
          onGiveUp(fault);
        }
        throw error;
      }
    },
  };
}
