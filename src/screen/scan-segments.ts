import { stripTagCharacters } from "../base/text.js";
import type { Finding, Span } from "../detect/detector.js";
import { type Layout, type Segment, TEXT_FIELDS } from "./assemble.js";
import type { Scan } from "./scanners.js";

/** Each segment's injection findings. Their offsets are not kept true: actions apply to whole segments. */
export async function findInjections(segments: readonly Segment[], layouts: readonly Layout[], scan: Scan) {
  const found = new Map<Segment, Finding[]>();
  for (const segment of segments) {
    const text = TEXT_FIELDS.flatMap((field) => segment[field] || []).join("\n");
    const findings = await scan(["patterns", "classifier"], text, segment);
    // Tag characters can carry a payload, or break one up that is whole again once they are gone.
    const stripped = stripTagCharacters(text);
    const rejoined = stripped === text ? [] : await scan(["patterns", "classifier"], stripped, segment);
    found.set(segment, withNew(findings, rejoined));
  }

  for (const layout of layouts) {
    const parts = layout.map((part) =>
      typeof part === "string" ? part : { segment: part, text: stripTagCharacters(part.content) },
    );
    const [first, second] = parts.filter((part) => typeof part !== "string");
    if (!first || !second) continue;
    const joined = joinPieces(parts);
    for (const finding of await scan(["patterns"], joined.text, first.segment)) {
      // The template is trusted, so a match counts only when several values spell it out together.
      const sharers = joined.locate(finding).map(([{ segment }]) => segment);
      const isKnown = (segment: Segment) => found.get(segment)?.some((known) => covers(known, finding));
      if (sharers.length < 2 || sharers.some(isKnown)) continue;
      for (const segment of new Set(sharers)) found.get(segment)?.push(finding);
    }
  }
  return found;
}

function covers(known: Finding, other: Finding): boolean {
  return known.detector === other.detector && known.type === other.type && known.confidence >= other.confidence;
}

function withNew(known: Finding[], more: Finding[]): Finding[] {
  if (more.length === 0) return known;
  const kinds = [...new Map(known.map((each) => [`${each.detector} ${each.type} ${each.confidence}`, each])).values()];
  return [...known, ...more.filter((finding) => !kinds.some((kind) => covers(kind, finding)))];
}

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

  const scanJoined = async (kind: "pii" | "sidecar", parts: (string | ScannedField)[]) => {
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
    for (const field of own) await scanJoined("pii", [field]);
    if (own.length > 1) await scanJoined("pii", linesOf(segment));
    if (segment.name) await scanJoined("pii", [`"${segment.name}": `, ...own]);
  }
  for (const layout of layouts) {
    const parts = layout.flatMap((part) => {
      if (typeof part === "string") return [part];
      return part.source === "template" ? [part.content] : linesOf(part);
    });
    await scanJoined("pii", parts);
  }
  for (let at = 0; at < segments.length; at += SEGMENTS_AT_ONCE) {
    const batch = segments.slice(at, at + SEGMENTS_AT_ONCE);
    await Promise.all(batch.map((segment) => scanJoined("sidecar", linesOf(segment))));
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

interface Joined<Piece> {
  text: string;
  /** The pieces that a span of `text` overlaps, each with its own part of the span. */
  locate<Found extends Span>(span: Found): [Piece, Found][];
}

/** Texts side by side, as a model will read them. Plain strings are context: no span is ever located in them. */
function joinPieces<Piece extends { text: string }>(parts: readonly (string | Piece)[]): Joined<Piece> {
  const placed: { piece: Piece; start: number; end: number }[] = [];
  let text = "";
  for (const part of parts) {
    const start = text.length;
    text += typeof part === "string" ? part : part.text;
    if (typeof part !== "string" && part.text) placed.push({ piece: part, start, end: text.length });
  }
  return {
    text,
    locate: (span) =>
      placed
        .filter(({ start, end }) => start < span.end && span.start < end)
        .map(({ piece, start, end }) => [
          piece,
          { ...span, start: Math.max(span.start, start) - start, end: Math.min(span.end, end) - start },
        ]),
  };
}
