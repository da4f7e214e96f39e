import type { ChalkInstance } from "chalk";
import type { Diagnostic } from "../core/diagnostic.js";
import { printable } from "../core/printable.js";

export function formatDiagnostic(diagnostic: Diagnostic, chalk: ChalkInstance): string {
  const { severity, code, message, file, line, column, length = 1, excerpt, why, fix } = diagnostic;
  const paint = severity === "error" ? chalk.red : chalk.yellow;
  const lines = [
    `${paint.bold(`${severity}[${code}]`)}: ${chalk.bold(printable(message))}`,
    `  --> ${printable(file)}:${line}${column ? `:${column}` : ""}`,
  ];
  if (excerpt && column) {
    const indent = printable(excerpt.slice(0, column - 1)).length;
    lines.push(
      `${chalk.dim(`${line} |`)} ${printable(excerpt)}`,
      `${chalk.dim(`${" ".repeat(String(line).length)} |`)} ${" ".repeat(indent)}${paint("^".repeat(length))}`,
    );
  }
  if (why) lines.push(`  why: ${printable(why)}`);
  lines.push(`  fix: ${printable(fix)}`);
  return lines.join("\n");
}
