import { fstatSync, writeFileSync } from "node:fs";
import chalk, { Chalk, type ChalkInstance, chalkStderr } from "chalk";
import type { Diagnostic } from "../base/errors.js";
import { printable } from "../base/text.js";
import { writing } from "../files/write-file.js";
import { defuseLogCommands } from "../report/escape.js";
import { formatDiagnostic } from "../report/terminal/format-diagnostic.js";
import type { Terminal } from "../report/terminal/terminal.js";

export const EXIT = { passed: 0, failed: 1, couldNotRun: 2, inconclusive: 3, interrupted: 130 } as const;

/** chalk follows pipes and FORCE_COLOR, but not NO_COLOR. */
export function coloursFor(stream: "stdout" | "stderr"): ChalkInstance {
  if (process.env.NO_COLOR) return new Chalk({ level: 0 });
  return stream === "stdout" ? chalk : chalkStderr;
}

const STDOUT = 1;

/** Writes a result to stdout. Redirected to a file, Node's own stream drops whatever a filling disk has no room for. */
export function print(text: string): void {
  if (fstatSync(STDOUT).isFile()) writing("to stdout", () => writeFileSync(STDOUT, text));
  else process.stdout.write(text);
}

/** Writes an error's line to stderr. */
export function printError({ code, message }: { code: string; message: string }): void {
  const label = coloursFor("stderr").red.bold(`error[${code}]`);
  process.stderr.write(`${label}: ${defuseLogCommands(printable(message, { keepLines: true }))}\n`);
}

/** Writes problems in the user's files to stderr. */
export function printDiagnostics(diagnostics: readonly Diagnostic[]): void {
  process.stderr.write(`${diagnostics.map((each) => formatDiagnostic(each, coloursFor("stderr"))).join("\n\n")}\n`);
}

const NARROWEST = 20;

/** The colours and width of a stream. A pipe has no width, unless `COLUMNS` gives it one. */
export function terminalFor(stream: "stdout" | "stderr"): Terminal {
  const width = process[stream].columns || Math.floor(Number(process.env.COLUMNS)) || Infinity;
  return { chalk: coloursFor(stream), width: Math.max(NARROWEST, width) };
}
