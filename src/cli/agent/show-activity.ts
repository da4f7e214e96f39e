import type { TurnStep } from "../../agent/turn-result.js";
import { type Log, stderrLog } from "../../core/log.js";
import { printable } from "../../core/printable.js";
import { coloursFor } from "../colours.js";

/** The turn's own report says these in full. */
const REPORTED = new Set(["tool-output-tripwire", "moderation-block", "moderation-cooldown"]);

/** What happens during a turn, on stderr: short lines for a person at a terminal, and otherwise the coded log. */
export function showActivity(): { log: Log; onStep(step: TurnStep): void; note(text: string): void } {
  if (!process.stderr.isTTY) return { log: stderrLog, onStep() {}, note() {} };
  const chalk = coloursFor("stderr");
  const write = (line: string) => void process.stderr.write(`${line}\n`);
  return {
    log({ level, code, cause, tool }) {
      if (level === "info" || REPORTED.has(code)) return;
      write(chalk.yellow(printable(`! ${code}${tool ? `: ${tool}` : ""}${cause ? ` (${cause})` : ""}`)));
    },
    onStep(step) {
      if (step.kind === "tool")
        write(chalk.dim(printable(`· ${step.name}${step.status === "ok" ? "" : ` (${step.status})`}`)));
    },
    note: (text) => write(chalk.dim(printable(text))),
  };
}
