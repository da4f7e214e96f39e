import { CommanderError } from "commander";
import { InputError, ModelrigError } from "../core/errors.js";
import { printable } from "../core/printable.js";
import { coloursFor } from "./colours.js";
import { EXIT } from "./exit-codes.js";
import { formatDiagnostic } from "./format-diagnostic.js";
import { createProgram } from "./program.js";

export async function main(args: string[]): Promise<void> {
  process.stdout.on("error", (error: NodeJS.ErrnoException) => {
    // `| head` closes the pipe early; the exit code should still be the run's.
    if (error.code === "EPIPE") return;
    process.stderr.write(`error[file/unwritable]: Cannot write to stdout (${error.code}).\n`);
    process.exit(EXIT.couldNotRun);
  });
  try {
    await (await createProgram(args)).parseAsync(args, { from: "user" });
  } catch (error) {
    if (error instanceof CommanderError) {
      process.exitCode = error.exitCode === 0 ? EXIT.passed : EXIT.couldNotRun;
      return;
    }
    process.stderr.write(`${describe(error)}\n`);
    process.exitCode =
      error instanceof ModelrigError && error.code === "interrupted" ? EXIT.interrupted : EXIT.couldNotRun;
  }
}

function describe(error: unknown): string {
  const chalk = coloursFor("stderr");
  if (error instanceof InputError) return error.diagnostics.map((each) => formatDiagnostic(each, chalk)).join("\n\n");
  if (error instanceof ModelrigError) {
    return `${chalk.red.bold(`error[${error.code}]`)}: ${printable(error.message, { keepLines: true })}`;
  }
  // An unforeseen error's message may quote screened text, so only its kind and frames are shown.
  const { name = "Error", code = "", stack = "", message = "" } = Object(error) as NodeJS.ErrnoException;
  const frames =
    stack
      .replace(message, "")
      .match(/\n {4}at .*/g)
      ?.join("") ?? "";
  return `${chalk.red.bold("error[internal]")}: ${name} ${code}${printable(frames, { keepLines: true })}`;
}
