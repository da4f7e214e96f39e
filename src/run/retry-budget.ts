import { type Clock, sleep } from "../base/clock.js";
import type { Fault } from "../models/model-error.js";
import type { Policy, RetryClass } from "../project/route.js";

const FIRST_DELAY_MS = 250;
const MAX_DELAY_MS = 10_000;

export const RETRY_CLASS_OF: Partial<Record<Fault, RetryClass>> = {
  network: "network",
  malformed: "network",
  server: "capacity_shed",
  "rate-limit": "capacity_shed",
  timeout: "timeout",
};

/** One endpoint's retries in one run. The function waits as long as it should, and says whether to try again. */
export function retryBudget(budgets: Policy["retries"], clock: Clock, signal?: AbortSignal) {
  const left = { ...budgets };
  let waits = 0;
  return async (kind: RetryClass | undefined, retryAfterMs?: number): Promise<boolean> => {
    // Asking again before the server's own time would only earn another refusal.
    if (!kind || left[kind] <= 0 || (retryAfterMs ?? 0) > MAX_DELAY_MS) return false;
    left[kind]--;
    if (kind === "network" || kind === "capacity_shed") {
      const backoffMs = Math.min(MAX_DELAY_MS, FIRST_DELAY_MS * 2 ** waits++) * (0.5 + Math.random() / 2);
      await sleep(clock, retryAfterMs ?? backoffMs, signal);
    }
    return true;
  };
}
