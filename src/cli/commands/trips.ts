import { createInterface } from "node:readline/promises";
import type { Command } from "commander";
import { ModelrigError } from "../../base/errors.js";
import { printable } from "../../base/text.js";
import { type ClosedGate, type GateCause, visitClosedGates } from "../../mcp/gate-socket.js";
import { defuseLogCommands } from "../../report/escape.js";
import { coloursFor, EXIT, print } from "../output.js";

export function define(command: Command): void {
  command.option("--clear", "ask, for each closed gate, whether to open it again (needs a terminal)").action(trips);
}

async function trips({ clear }: { clear?: boolean }): Promise<void> {
  // An agent's shell tool has no terminal, so it neither reads the flagged text nor opens the gate.
  const isPerson = process.stdin.isTTY === true && process.stdout.isTTY === true;
  if (clear && !isPerson) {
    throw new ModelrigError("trips/needs-terminal", "Only a person may open a write gate. Run this in a terminal.");
  }
  const gates = { seen: 0, closed: 0 };
  const silent = await visitClosedGates(async (gate) => {
    gates.seen++;
    print(formatGate(gate, isPerson));
    if (!(clear && (await confirmAndClear(gate)))) gates.closed++;
  });
  if (silent > 0) print(`No answer from ${silent} running ${silent === 1 ? "proxy" : "proxies"}. Try again.\n`);
  else if (gates.seen === 0) print("No running proxy has a closed write gate.\n");
  if (gates.closed > 0 && !clear) print("Check each source, then run `modelrig trips --clear` in a terminal.\n");
  process.exitCode = gates.closed > 0 ? EXIT.failed : silent > 0 ? EXIT.inconclusive : EXIT.passed;
}

async function confirmAndClear(gate: ClosedGate): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const answer = await terminal.question("Allow tools that write again? [y/N] ").catch(() => "");
  terminal.close();
  if (!/^y(?:es)?$/i.test(answer.trim())) return false;
  const isCleared = await gate.clear();
  print(isCleared ? "Cleared.\n" : "Not cleared: the gate has changed since it was shown. Run this again.\n");
  return isCleared;
}

function formatGate({ pid, label, causes }: ClosedGate, withEvidence: boolean): string {
  const chalk = coloursFor("stdout");
  const lines = causes.flatMap((cause) => {
    const { tool, source } = cause;
    const evidence = "evidence" in cause && cause.evidence;
    const review = "reviewId" in cause && cause.reviewId && `modelrig review ${cause.reviewId}`;
    const details = Object.entries({ ...(withEvidence && { source, ...evidence }), review }).filter(([, text]) => text);
    return [
      `  ${printable(tool)}: ${describeCause(cause)}`,
      ...details.map(([name, text]) => `    ${chalk.dim(`${name}:`.padEnd(8))} ${printable(String(text))}`),
    ];
  });
  const heading = `${chalk.red.bold("Writes are refused")} by the proxy for ${printable(label)} (process ${pid})`;
  return `${defuseLogCommands([heading, ...lines].join("\n"))}\n`;
}

function describeCause(cause: GateCause): string {
  if ("late" in cause) {
    return cause.late
      ? "flagged after the model had read it. Start a new conversation before you clear this"
      : "flagged and withheld";
  }
  return `reached the model unchecked (${cause.cause === "binary" ? "an image, audio or other binary data" : cause.cause})`;
}
