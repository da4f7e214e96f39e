import type { Diagnostic } from "../../core/diagnostic.js";
import type { Validation } from "../../route/validate/validate-files.js";

/** Each problem once: routes that share a prompt or a schema share its problems. */
export function allDiagnostics({ configs, routes }: Validation): Diagnostic[] {
  const all = [...configs, ...routes].flatMap(({ diagnostics }) => diagnostics);
  const identity = ({ file, line, column, code, message }: Diagnostic) =>
    [file, line, column, code, message].join("\0");
  return [...new Map(all.map((diagnostic) => [identity(diagnostic), diagnostic])).values()];
}

/** For tools that show one text beside a line. */
export function fullMessage({ message, why, fix }: Diagnostic): string {
  return [message, ...(why ? [`why: ${why}`] : []), `fix: ${fix}`].join("\n");
}
