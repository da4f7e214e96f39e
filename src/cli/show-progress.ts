import type { CallTally } from "../trials/trial-models.js";

const TERMINAL_EVERY_MS = 100;
const LOG_EVERY_MS = 15_000;

/** A spinner on a terminal; elsewhere a line now and then, so that a CI log shows life without filling up. */
export async function showProgress(kind: string) {
  const startedAt = performance.now();
  let done = 0;
  let total = 0;
  let tally: (() => CallTally) | undefined;

  function status(): string {
    const { spent, retried = 0 } = tally?.() ?? {};
    const parts = [`${kind}: ${done} of ${total}`, `${Math.round((performance.now() - startedAt) / 1000)} s`];
    if (spent?.costUsd) parts.push(`$${spent.costUsd.toFixed(4)}`);
    if (retried > 0) parts.push(`${retried} retries`);
    return parts.join(" · ");
  }

  // ora reads stdin in raw mode unless told not to, which would swallow Ctrl-C. It cannot draw in a terminal of no width.
  const spinner =
    process.stderr.isTTY && process.stderr.columns > 0
      ? (await import("ora")).default({ text: status(), discardStdin: false }).start()
      : undefined;
  const say = (line: string) => {
    spinner?.clear();
    process.stderr.write(`${line}\n`);
  };
  // On a timer, because a run that waits on a silent or rate-limited server finishes no trial.
  const timer = setInterval(
    () => {
      if (spinner) spinner.text = status();
      else say(status());
    },
    spinner ? TERMINAL_EVERY_MS : LOG_EVERY_MS,
  );

  return {
    say,
    update(finished: number, planned: number, latest: () => CallTally): void {
      done = finished;
      total = planned;
      tally = latest;
    },
    stop(): void {
      clearInterval(timer);
      spinner?.stop();
    },
  };
}
