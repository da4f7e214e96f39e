import type { Clock } from "../core/clock.js";
import { isTimeout } from "../core/deadline.js";
import type { Model } from "../models/model.js";
import { isPassing, ModelError, type PassingFault } from "../models/model-error.js";
import { type Setback, withRetries } from "../models/with-retries.js";
import type { Throttle } from "./throttle.js";

const FAILURES_BEFORE_GIVING_UP = 8;
/** One call at a time, each waiting out its `retry-after`, would take minutes to fail that often. */
const MAX_RATE_LIMITED_MS = 45_000;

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
  let rateLimitedSince: number | undefined;
  let gaveUp: ModelError | undefined;

  function giveUp(fault: PassingFault): void {
    if (gaveUp) return;
    gaveUp = new ModelError(fault, `${model.id} kept failing, so it is no longer called.`);
    onGiveUp(fault);
  }

  function mayRetry({ fault, retried, delayMs }: Setback): boolean {
    if (fault === "rate-limit" && !gaveUp) {
      rateLimitedSince ??= clock.now();
      if (clock.now() - rateLimitedSince >= MAX_RATE_LIMITED_MS) giveUp(fault);
      else throttle.onRateLimit(delayMs);
    }
    if (gaveUp || retried >= retries) return false;
    onRetry();
    return true;
  }

  const unlessGivenUp: Model["complete"] = (request, signal) =>
    gaveUp ? Promise.reject(gaveUp) : model.complete(request, signal);
  const attempt = withRetries({ ...model, complete: unlessGivenUp }, clock, mayRetry).complete;

  return {
    ...model,
    async complete(request, signal) {
      const successesAtStart = successes;
      try {
        const reply = await attempt(request, signal);
        successes++;
        failuresInARow = 0;
        rateLimitedSince = undefined;
        throttle.onSuccess();
        return reply;
      } catch (error) {
        const fault = isPassing(error) ? error.fault : isTimeout(error) ? "timeout" : undefined;
        // If another call got through meanwhile, the trouble is this request, not the model.
        if (fault && successes === successesAtStart && ++failuresInARow === FAILURES_BEFORE_GIVING_UP) giveUp(fault);
        throw error;
      }
    },
  };
}
