import { type Clock, sleep } from "../core/clock.js";
import type { Model } from "./model.js";
import { isPassing, type PassingFault } from "./model-error.js";

const FIRST_DELAY_MS = 400;
const MAX_DELAY_MS = 10_000;

export interface Setback {
  fault: PassingFault;
  /** The retries made so far. */
  retried: number;
  /** The wait before the next one. */
  delayMs: number;
}

/** Calls again after a passing fault, with a growing wait, for as long as `mayRetry` says so. */
export function withRetries(model: Model, clock: Clock, mayRetry: (setback: Setback) => boolean): Model {
  return {
    ...model,
    async complete(request, signal) {
      for (let retried = 0; ; retried++) {
        try {
          return await model.complete(request, signal);
        } catch (error) {
          if (!isPassing(error)) throw error;
          const backoffMs = FIRST_DELAY_MS * 2 ** retried * (0.75 + Math.random() / 2);
          const delayMs = Math.min(MAX_DELAY_MS, error.retryAfterMs ?? backoffMs);
          if (!mayRetry({ fault: error.fault, retried, delayMs })) throw error;
          await sleep(clock, delayMs, signal);
        }
      }
    },
  };
}
