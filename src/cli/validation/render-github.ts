import { sep } from "node:path";
import { printable } from "../../core/printable.js";
import type { Validation } from "../../route/validate/validate-files.js";
import { allDiagnostics, fullMessage } from "./all-diagnostics.js";
import { summarise } from "./render-text.js";

const escapeData = (text: string) => printable(text, { keepLines: true }).replace(/[%\n]/g, encodeURIComponent);
const escapeProperty = (text: string) => escapeData(text).replace(/[:,]/g, encodeURIComponent);

/** Workflow commands, which GitHub Actions shows beside the lines of a pull request. */
export function renderGithub(validation: Validation): string {
  const commands = allDiagnostics(validation).map((diagnostic) => {
    const { severity, code, file, line, column, length = 1 } = diagnostic;
    const columns = column ? `,col=${column},endColumn=${column + length}` : "";
    const place = `file=${escapeProperty(file.replaceAll(sep, "/"))},line=${line}${columns}`;
    return `::${severity} ${place},title=${escapeProperty(code)}::${escapeData(fullMessage(diagnostic))}`;
  });
  return `${[...commands, summarise(validation)].join("\n")}\n`;
}
