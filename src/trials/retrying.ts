import pLimit, { type LimitFunction } from "p-limit";
import { type Clock, isTimeout, sleep } from "../base/clock.js";
import type { Model } from "../models/model.js";
import { isTransient, ModelError, type TransientFault } from "../models/model-error.js";
import { type Setback, withRetries } from "../models/with-retries.js";

/** How many trials may run at once: halved on a rate limit, and raised by one for each round of good calls. */
export class Throttle {
  readonly #clock: Clock;
  readonly #max: number;
  readonly #limit: LimitFunction;
  readonly #running = new Set<Promise<unknown>>();
  /** The limit before rounding down, so that each good call can raise it by a fraction. */
  #allowance: number;
  #pausedUntil = 0;

  constructor(clock: Clock, max: number) {
    this.#clock = clock;
    this.#max = max;
    this.#allowance = max;
    this.#limit = pLimit(max);
  }

  /** Resolves when `work` starts, so a caller never queues more than one trial. `work` must not reject. */
  start(work: () => Promise<unknown>, signal: AbortSignal): Promise<void> {
    return new Promise((started) => {
      const running: Promise<unknown> = this.#limit(async () => {
        const pauseMs = this.#pausedUntil - this.#clock.now();
        if (pauseMs > 0) await sleep(this.#clock, pauseMs, signal).catch(() => {});
        started();
        await work();
        this.#running.delete(running);
      });
      this.#running.add(running);
    });
  }

  untilIdle(): Promise<unknown> {
    return Promise.all(this.#running);
  }

  onSuccess(): void {
    this.#allow(Math.min(this.#max, this.#allowance + 1 / this.#allowance));
  }

  onRateLimit(pauseMs: number): void {
    const now = this.#clock.now();
    // The calls in flight are refused together, so they halve the limit only once.
    if (now >= this.#pausedUntil) this.#allow(Math.max(1, this.#allowance / 2));
    this.#pausedUntil = Math.max(this.#pausedUntil, now + pauseMs);
  }

  #allow(allowance: number): void {
    this.#allowance = allowance;
    this.#limit.concurrency = Math.floor(allowance);
  }
}

const FAILURES_BEFORE_GIVING_UP = 8;
/** One call at a time, each waiting for its timeout or its `retry-after`, would take minutes to fail that often. */
const MAX_FAILING_MS = 45_000;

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
  let failingSince: number | undefined;
  let rateLimitedSince: number | undefined;
  let gaveUp: ModelError | undefined;

  function giveUp(fault: TransientFault): void {
    if (gaveUp) return;
    gaveUp = new ModelError(fault, `${model.id} kept failing, so it is no longer called.`);
    onGiveUp(fault);
  }

  function countFailure(fault: TransientFault, startedAt: number): void {
    failuresInARow++;
    failingSince ??= startedAt;
    // One timeout may be a long case, and a model that has answered before is allowed a second.
    const isSilent = clock.now() - failingSince >= MAX_FAILING_MS && failuresInARow > (successes > 0 ? 2 : 1);
    if (isSilent || failuresInARow >= FAILURES_BEFORE_GIVING_UP) giveUp(fault);
  }

  function mayRetry({ fault, retried, delayMs }: Setback): boolean {
    if (fault === "rate-limit" && !gaveUp) {
      rateLimitedSince ??= clock.now();
      if (clock.now() - rateLimitedSince >= MAX_FAILING_MS) giveUp(fault);
      else throttle.onRateLimit(delayMs);
    }
    if (gaveUp || retried >= retries) return false;
    onRetry();
    return true;
  }

  const unlessGivenUp: Model["complete"] = (request, signal, onText) =>
    gaveUp ? Promise.reject(gaveUp) : model.complete(request, signal, onText);
  const attempt = withRetries({ ...model, complete: unlessGivenUp }, clock, mayRetry).complete;

  return {
    ...model,
    async complete(request, signal, onText) {
      const successesAtStart = successes;
      const startedAt = clock.now();
      try {
        const reply = await attempt(request, signal, onText);
        successes++;
        failuresInARow = 0;
        failingSince = undefined;
        rateLimitedSince = undefined;
        throttle.onSuccess();
        return reply;
      } catch (error) {
        const fault = isTransient(error) ? error.fault : isTimeout(error) ? "timeout" : undefined;
        // If another call got through meanwhile, the trouble is this request, not the model.
        if (fault && successes === successesAtStart) countFailure(fault, startedAt);
        throw error;
      }
    },
  };
}
