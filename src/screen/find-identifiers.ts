import { stripTagCharacters } from "../base/text.js";
import type { Finding } from "../detect/detector.js";
import { type Layout, type Segment, TEXT_FIELDS } from "./assemble.js";
import type { Scan } from "./scanners.js";
import { joinPieces } from "./scanners.js";

const SEGMENTS_AT_ONCE = 4;

export interface ScannedField {
  segment: Segment;
  key: (typeof TEXT_FIELDS)[number];
  /** Without tag characters, so that removing them later cannot put an identifier back together. */
  text: string;
  /** To count: one for each identifier and detector. */
  findings: Finding[];
  /** To mask: the findings, and any wider reading of them. */
  spans: Finding[];
}

/**
 * Reads each field alone, and again beside its neighbours: `MRN: {{id}}` or `{{a}}-{{b}}-{{c}}` makes an
 * identifier of values that are none by themselves, and so does a variable named `mrn`.
 * A value gets the spans of every place where it is used.
 */
export async function findIdentifiers(all: readonly Segment[], layouts: readonly Layout[], scan: Scan) {
  const segments = all.filter(({ source }) => source !== "template");
  const fields = new Map(segments.map((segment) => [segment, fieldsOf(segment)]));
  const linesOf = (segment: Segment) => (fields.get(segment) ?? []).flatMap((field) => ["\n", field]).slice(1);

  const scanTogether = async (kind: "pii" | "sidecar", parts: (string | ScannedField)[]) => {
    const first = parts.find((part) => typeof part !== "string");
    if (!first) return;
    const joined = joinPieces(parts);
    const taken = new Map<ScannedField, Uint8Array>();
    for (const finding of await scan([kind], joined.text, first.segment)) {
      for (const [field, span] of joined.locate(finding)) {
        const marks = taken.get(field) ?? marksOf(field);
        taken.set(field, marks);
        const earlier = marks.subarray(span.start, span.end);
        if (kind === "sidecar" || !earlier.includes(1)) field.findings.push(span);
        if (kind === "sidecar" || earlier.includes(0)) field.spans.push(span);
      }
    }
  };

  for (const [segment, own] of fields) {
    for (const field of own) await scanTogether("pii", [field]);
    if (own.length > 1) await scanTogether("pii", linesOf(segment));
    if (segment.name) await scanTogether("pii", [`"${segment.name}": `, ...own]);
  }
  for (const layout of layouts) {
    const parts = layout.flatMap((part) => {
      if (typeof part === "string") return [part];
      return part.source === "template" ? [part.content] : linesOf(part);
    });
    await scanTogether("pii", parts);
  }
  for (let at = 0; at < segments.length; at += SEGMENTS_AT_ONCE) {
    const batch = segments.slice(at, at + SEGMENTS_AT_ONCE);
    await Promise.all(batch.map((segment) => scanTogether("sidecar", linesOf(segment))));
  }
  return fields;
}

function fieldsOf(segment: Segment): ScannedField[] {
  return TEXT_FIELDS.flatMap((key) => {
    const text = stripTagCharacters(segment[key] ?? "");
    return text ? [{ segment, key, text, findings: [], spans: [] }] : [];
  });
}

function marksOf({ text, spans }: ScannedField): Uint8Array {
  const marks = new Uint8Array(text.length);
  for (const { start, end } of spans) marks.fill(1, start, end);
  return marks;
}
