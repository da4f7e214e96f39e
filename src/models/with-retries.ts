import { type Clock, isTimeout, sleep, withDeadline } from "../base/clock.js";
import type { Model, ModelReply, ModelRequest } from "./model.js";
import { isPassing, ModelError, type PassingFault } from "./model-error.js";

/** One model call that fails with the fault `timeout` when it takes longer than `timeoutMs`. */
export async function completeWithin(
  model: Model,
  request: ModelRequest,
  { clock, timeoutMs, signal }: { clock: Clock; timeoutMs: number; signal?: AbortSignal },
): Promise<ModelReply> {
  try {
    return await withDeadline(clock, timeoutMs, signal, (deadline) => model.complete(request, deadline));
  } catch (error) {
    if (signal?.aborted || !isTimeout(error)) throw error;
    throw new ModelError("timeout", `${model.id} gave no answer in ${timeoutMs} ms.`);
  }
}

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
