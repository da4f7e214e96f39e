import { type Clock, isTimeout, sleep } from "../base/clock.js";
import type { Model } from "../models/model.js";
import { isTransient, ModelError, type TransientFault } from "../models/model-error.js";
import { type Setback, withRetries } from "../models/with-retries.js";

/** How many trials may run at once: halved on a rate limit, and raised by one for each round of good calls. */
export class Throttle {
  readonly #clock: Clock;
  readonly #max: number;
  #limit: number;
  #pausedUntil = 0;

  constructor(clock: Clock, max: number) {
    this.#clock = clock;
    this.#max = max;
    this.#limit = max;
  }

  get limit(): number {
    return Math.floor(this.#limit);
  }

  onSuccess(): void {
    this.#limit = Math.min(this.#max, this.#limit + 1 / this.#limit);
  }

  onRateLimit(pauseMs: number): void {
    const now = this.#clock.now();
    // Calls in flight are refused together; that is one signal, not one each.
    if (now >= this.#pausedUntil) this.#limit = Math.max(1, this.#limit / 2);
    this.#pausedUntil = Math.max(this.#pausedUntil, now + pauseMs);
  }

  async untilUnpaused(signal: AbortSignal): Promise<void> {
    const remainingMs = this.#pausedUntil - this.#clock.now();
    if (remainingMs > 0) await sleep(this.#clock, remainingMs, signal);
  }
}

const FAILURES_BEFORE_GIVING_UP = 8;
/** One call at a time, each waiting out its `retry-after`, would take minutes to fail that often. */
const MAX_RATE_LIMITED_MS = 45_000;

export interface RetryPolicy {
  retries: number;
  clock: Clock;
  throttle: Throttle;
  onRetry(): void;
  onGiveUp(fault: TransientFault): void;
}

/** Retries transient faults. Once a model has failed many calls in a row, the rest fail at once, so a dead one cannot hang a run. */
export function retrying(model: Model, { retries, clock, throttle, onRetry, onGiveUp }: RetryPolicy): Model {
  let successes = 0;
  let failuresInARow = 0;
  let rateLimitedSince: number | undefined;
  let gaveUp: ModelError | undefined;

  function giveUp(fault: TransientFault): void {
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
        const fault = isTransient(error) ? error.fault : isTimeout(error) ? "timeout" : undefined;
        // If another call got through meanwhile, the trouble is this request, not the model.
        if (fault && successes === successesAtStart && ++failuresInARow === FAILURES_BEFORE_GIVING_UP) giveUp(fault);
        throw error;
      }
    },
  };
}
