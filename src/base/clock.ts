export const DAY_MS = 86_400_000;

/** Time, as an argument, so that tests and simulations can order events without sleeping. */
export interface Clock {
  /** Milliseconds since the epoch. */
  now(): number;
  /** Returns a function that cancels the call. */
  after(ms: number, callback: () => void): () => void;
}

export const systemClock: Clock = {
  now: () => performance.timeOrigin + performance.now(),
  after(ms, callback) {
    const timer = setTimeout(callback, ms);
    return () => clearTimeout(timer);
  },
};

/** Rejects with the signal's reason when it aborts. */
export function sleep(clock: Clock, ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const abort = () => {
      cancel();
      reject(signal?.reason);
    };
    const cancel = clock.after(ms, () => {
      signal?.removeEventListener("abort", abort);
      resolve();
    });
    signal?.addEventListener("abort", abort, { once: true });
  });
}

/**
 * Runs `work` with a signal that aborts after `ms`, with a `TimeoutError`, or when `parent` aborts.
 * `AbortSignal.timeout` cannot use an injected clock, and `AbortSignal.any` leaks on a long-lived parent.
 */
export async function withDeadline<T>(
  clock: Clock,
  ms: number,
  parent: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  parent?.throwIfAborted();
  const controller = new AbortController();
  const forward = () => controller.abort(parent?.reason);
  parent?.addEventListener("abort", forward);
  const cancel = clock.after(ms, () => controller.abort(new DOMException(`No answer in ${ms} ms.`, "TimeoutError")));
  try {
    return await work(controller.signal);
  } finally {
    cancel();
    parent?.removeEventListener("abort", forward);
  }
}

export function isTimeout(error: unknown): boolean {
  return error instanceof DOMException && error.name === "TimeoutError";
}

/** Stops waiting for `work` when the signal aborts, and rejects with its reason. For work that may ignore a signal. */
export function untilAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    else signal.addEventListener("abort", abort, { once: true });
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}
