const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Aborts on the first signal, with its name as the reason. The same signal again ends the process at once. */
export function onStopSignal(): AbortController {
  const controller = new AbortController();
  for (const signal of SIGNALS) process.once(signal, () => controller.abort(signal));
  return controller;
}
