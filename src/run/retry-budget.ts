import { MAX_RETRY_DELAY_MS, type RetryDelay } from "../base/retry.js";
import type { Fault } from "../models/model-error.js";
import type { Policy, RetryClass } from "../project/route.js";
import type { Failure } from "./route-error.js";

export const RETRY_CLASS_OF: Partial<Record<Fault, RetryClass>> = {
  network: "network",
  malformed: "network",
  server: "capacity_shed",
  "rate-limit": "capacity_shed",
  timeout: "timeout",
};

/** One failed attempt at a model call or a search. With no `retry` class it isn't tried again. */
export class Miss extends Error {
  constructor(
    readonly failure: Failure,
    /** For the attempt's record. */
    readonly outcome: string,
    readonly retry?: RetryClass,
    readonly retryAfterMs?: number,
  ) {
    super(failure.message);
  }
}

/** One endpoint's retries in one run. */
export function retryBudget(budgets: Policy["retries"]): RetryDelay {
  const left = { ...budgets };
  return (error, { backoffMs }) => {
    if (!(error instanceof Miss)) return undefined;
    const { retry, retryAfterMs } = error;
    // Asking again before the server's own time would only earn another refusal.
    if (!retry || left[retry] <= 0 || (retryAfterMs ?? 0) > MAX_RETRY_DELAY_MS) return undefined;
    left[retry]--;
    return retry === "network" || retry === "capacity_shed" ? (retryAfterMs ?? backoffMs) : 0;
  };
}
