import type { Clock } from "./clock.js";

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
