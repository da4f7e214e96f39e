import type { ChalkInstance } from "chalk";
import { printable } from "../../base/text.js";
import type { Finding } from "../../detect/detector.js";
import { mergeSpans } from "../../detect/detector.js";
import { lineFinder } from "../../files/positions.js";
import { defuseLogCommands } from "../../report/escape.js";
import { counted } from "../../report/format.js";

export interface PlacedFinding extends Finding {
  file: string;
  line: number;
  column: number;
}

/** Gives findings their line and column, from 1. An identifier that several detectors found is listed once. */
export function placeFindings(file: string, text: string, findings: readonly Finding[]): PlacedFinding[] {
  const isPii = ({ type }: Finding) => type.startsWith("pii:");
  const distinct = [...findings.filter((finding) => !isPii(finding)), ...mergeSpans(findings.filter(isPii))];
  const findLine = lineFinder(text);
  return distinct
    .sort((a, b) => a.start - b.start)
    .map((finding) => {
      const { line, start: lineStart } = findLine(finding.start);
      return { file, line, column: finding.start - lineStart + 1, ...finding };
    });
}

/** What `--format json` prints. It has no field that could hold a matched value. */
export interface ScanResult {
  kind: "scan";
  version: 1;
  threshold: number;
  files_scanned: number;
  findings: PlacedFinding[];
  unscanned: { file: string; reason: string }[];
}

export function formatScan({ files_scanned, findings, unscanned }: ScanResult, chalk: ChalkInstance): string {
  const lines = findings.map(({ file, line, column, type, confidence, detector, rule }) => {
    const colour = type.startsWith("pii:") ? chalk.yellow : chalk.red;
    const evidence = [confidence.toFixed(2), detector, ...(rule ? [rule] : [])].join(" ");
    return `${printable(file)}:${line}:${column}  ${colour(type)}  ${chalk.dim(evidence)}`;
  });
  for (const { file, reason } of unscanned) lines.push(`${printable(file)}  ${chalk.yellow("not scanned")}: ${reason}`);
  const found = findings.length === 0 ? "No findings" : counted(findings.length, "finding");
  const left = unscanned.length > 0 ? `; ${counted(unscanned.length, "file")} not scanned` : "";
  lines.push(chalk.bold(`${found} in ${counted(files_scanned, "file")}${left}.`));
  return `${defuseLogCommands(lines.join("\n"))}\n`;
}
