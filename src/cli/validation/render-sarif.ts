import { isAbsolute, sep } from "node:path";
import { pathToFileURL } from "node:url";
import manifest from "../../../package.json" with { type: "json" };
import { digest } from "../../core/digest.js";
import { groupBy } from "../../core/group-by.js";
import type { Validation } from "../../route/validate/validate-files.js";
import { allDiagnostics, fullMessage } from "./all-diagnostics.js";

const uriOf = (file: string) =>
  isAbsolute(file) ? pathToFileURL(file).href : file.split(sep).map(encodeURIComponent).join("/");

/** In a SARIF message, braces mark placeholders and brackets mark links. */
const literal = (text: string) => text.replace(/[{}]/g, "$&$&").replace(/[[\]]/g, "\\$&");

/** SARIF 2.1.0, with the fields that GitHub code scanning asks for. */
export function renderSarif(validation: Validation): string {
  const diagnostics = allDiagnostics(validation);
  const rules = [...groupBy(diagnostics, ({ code }) => code)].map(([id, [example]]) => ({
    id,
    shortDescription: { text: id.replace("/", ": ").replaceAll("-", " ") },
    fullDescription: { text: literal(example?.why ?? "The file cannot be read.") },
    help: { text: `Each result says how to mend it. modelrig's docs/validate.md describes ${id}.` },
    defaultConfiguration: { level: example?.severity },
  }));

  const occurrences = new Map<string, number>();
  const results = diagnostics.map((diagnostic) => {
    const { severity, code, message, file, line, column, length = 1 } = diagnostic;
    // No line number, so that an alert survives edits above it.
    const identity = digest([uriOf(file), code, message]);
    occurrences.set(identity, (occurrences.get(identity) ?? 0) + 1);
    const region = { startLine: line, ...(column && { startColumn: column, endColumn: column + length }) };
    return {
      ruleId: code,
      level: severity,
      message: { text: literal(fullMessage(diagnostic)) },
      locations: [{ physicalLocation: { artifactLocation: { uri: uriOf(file) }, region } }],
      partialFingerprints: { primaryLocationLineHash: `${identity}:${occurrences.get(identity)}` },
    };
  });

  const run = {
    tool: { driver: { name: "modelrig", version: manifest.version, rules } },
    columnKind: "utf16CodeUnits",
    results,
  };
  const log = { $schema: "https://json.schemastore.org/sarif-2.1.0.json", version: "2.1.0", runs: [run] };
  return `${JSON.stringify(log, null, 2)}\n`;
}
