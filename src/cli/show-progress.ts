import type { CallTally } from "../trials/trial-models.js";

const TERMINAL_EVERY_MS = 100;
const LOG_EVERY_MS = 15_000;

/** A spinner on a terminal; elsewhere a line now and then, so that a CI log shows life without filling up. */
export async function showProgress(kind: string, total: number) {
  // ora reads stdin in raw mode unless told not to, which would swallow Ctrl-C.
  const spinner = process.stderr.isTTY
    ? (await import("ora")).default({ text: kind, discardStdin: false }).start()
    : undefined;
  const startedAt = performance.now();
  let shownAt = startedAt;

  return {
    update(done: number, tally: () => CallTally): void {
      const now = performance.now();
      if (now - shownAt < (spinner ? TERMINAL_EVERY_MS : LOG_EVERY_MS)) return;
      shownAt = now;
      const { spent, retried } = tally();
      const parts = [`${kind}: ${done} of ${total}`, `${Math.round((now - startedAt) / 1000)} s`];
      if (spent.costUsd) parts.push(`$${spent.costUsd.toFixed(4)}`);
      if (retried > 0) parts.push(`${retried} retries`);
      if (spinner) spinner.text = parts.join(" · ");
      else process.stderr.write(`${parts.join(" · ")}\n`);
    },
    stop: () => void spinner?.stop(),
  };
}
