import type { ChalkInstance } from "chalk";
import type { Diagnostic } from "../../base/errors.js";
import { printable } from "../../base/text.js";
import { defuseLogCommands } from "../escape.js";

/** How much of a long line is shown on each side of the fault. */
const CONTEXT_CHARS = 80;

export function formatDiagnostic(diagnostic: Diagnostic, chalk: ChalkInstance): string {
  const { severity, code, message, file, line, column, length = 1, excerpt, why, fix } = diagnostic;
  const paint = severity === "error" ? chalk.red : chalk.yellow;
  const lines = [
    `${paint.bold(`${severity}[${code}]`)}: ${chalk.bold(printable(message))}`,
    `  --> ${printable(file)}:${line}${column ? `:${column}` : ""}`,
  ];
  if (excerpt && column) {
    const start = column - 1;
    const end = start + Math.min(length, CONTEXT_CHARS);
    const before =
      (start > CONTEXT_CHARS ? "…" : "") + printable(excerpt.slice(Math.max(0, start - CONTEXT_CHARS), start));
    const fault = printable(excerpt.slice(start, end));
    const after =
      printable(excerpt.slice(end, end + CONTEXT_CHARS)) + (excerpt.length > end + CONTEXT_CHARS ? "…" : "");
    // An escape is wider than the character that it replaces, and the marker must stay under the fault.
    const [from = 0, to = 0] = [before, before + fault].map((text) => [...defuseLogCommands(`|${text}`)].length - 1);
    const marker = " ".repeat(from) + paint("^".repeat(to - from || 1));
    lines.push(
      `${chalk.dim(`${line} |`)} ${before}${fault}${after}`,
      `${chalk.dim(`${" ".repeat(String(line).length)} |`)} ${marker}`,
    );
  }
  if (why) lines.push(`  why: ${printable(why)}`);
  lines.push(`  fix: ${printable(fix)}`);
  return defuseLogCommands(lines.join("\n"));
}
