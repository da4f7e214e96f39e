import { type Clock, sleep } from "./clock.js";

const FIRST_DELAY_MS = 250;
export const MAX_RETRY_DELAY_MS = 10_000;

/**
 * Says how long to wait before another try, or `undefined` to give up. `backoffMs` is the wait to take when the
 * failure names none: it doubles with each wait, and is spread at random so that callers don't return together.
 */
export type RetryDelay = (error: unknown, progress: { retried: number; backoffMs: number }) => number | undefined;

/** The one backoff loop. It rejects with the last attempt's error, or with the signal's reason. */
export async function retry<T>(
  attempt: () => Promise<T>,
  delayAfter: RetryDelay,
  { clock, signal }: { clock: Clock; signal?: AbortSignal },
): Promise<T> {
  for (let retried = 0, waits = 0; ; retried++) {
    try {
      return await attempt();
    } catch (error) {
      const backoffMs = Math.min(MAX_RETRY_DELAY_MS, FIRST_DELAY_MS * 2 ** waits * (0.75 + Math.random() / 2));
      const delayMs = delayAfter(error, { retried, backoffMs });
      if (delayMs === undefined) throw error;
      if (delayMs === 0) continue;
      waits++;
      await sleep(clock, delayMs, signal);
    }
  }
}
