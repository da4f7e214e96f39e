import type { Finding } from "../../detect/detector.js";
import { mergeSpans } from "../../detect/pii/merge-spans.js";

export interface PlacedFinding extends Finding {
  file: string;
  line: number;
  column: number;
}

/** Gives findings their line and column, from 1. An identifier that several detectors found is listed once. */
export function placeFindings(file: string, text: string, findings: readonly Finding[]): PlacedFinding[] {
  const isPii = ({ type }: Finding) => type.startsWith("pii:");
  const distinct = [...findings.filter((finding) => !isPii(finding)), ...mergeSpans(findings.filter(isPii))];
  const lineEnds = /\r\n?|\n|$/g;
  let line = 1;
  let lineStart = 0;
  let lineEnd = lineEnds.exec(text)?.index ?? 0;
  return distinct
    .sort((a, b) => a.start - b.start)
    .map((finding) => {
      for (; lineEnd < text.length && lineEnds.lastIndex <= finding.start; line++) {
        lineStart = lineEnds.lastIndex;
        lineEnd = lineEnds.exec(text)?.index ?? text.length;
      }
      return { file, line, column: finding.start - lineStart + 1, ...finding };
    });
}
