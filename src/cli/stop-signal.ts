import { ModelrigError } from "../base/errors.js";
import { EXIT } from "./output.js";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Why a command was told to stop. Thrown out of a command, it gives exit code 130. */
class Interruption extends ModelrigError {
  readonly signal: NodeJS.Signals;

  constructor(signal: NodeJS.Signals) {
    super("interrupted", "Interrupted.");
    this.signal = signal;
  }
}

/**
 * The signal handling of every command. The first signal aborts `signal`, so that the command can finish what it
 * must, and a second one ends the process at once. `release` gives the signals back to Node.
 */
export function onStopSignal(): { signal: AbortSignal; release(): void } {
  const controller = new AbortController();
  const stop = (name: NodeJS.Signals) =>
    controller.signal.aborted ? process.exit(EXIT.interrupted) : controller.abort(new Interruption(name));
  for (const name of SIGNALS) process.on(name, stop);
  return {
    signal: controller.signal,
    release() {
      for (const name of SIGNALS) process.off(name, stop);
    },
  };
}

/** A server that its supervisor stops with SIGTERM has ended normally. One stopped with Ctrl-C was interrupted. */
export function stoppedByCtrlC({ reason }: AbortSignal): boolean {
  return reason instanceof Interruption && reason.signal === "SIGINT";
}
