import { groupBy } from "../base/collections.js";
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
const END_CHARS = 400;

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
    const joined = joinPieces(
      parts.flatMap<string | Piece>((part) =>
        typeof part === "string" ? part : piecesOf(part, kind === "pii" && parts.length > 1),
      ),
    );
    const located = (await scan([kind], joined.text, first.segment)).flatMap(joined.locate);
    for (const [{ field, offset, counts }, found] of groupBy(located, ([piece]) => piece)) {
      const spans = found
        .map(([, span]) => ({ ...span, start: span.start + offset, end: span.end + offset }))
        .filter(counts);
      if (kind === "pii") addSpans(field, spans);
      else Object.assign(field, { findings: field.findings.concat(spans), spans: field.spans.concat(spans) });
    }
  };

  for (const [segment, own] of fields) {
    for (const field of own) await scanJoined("pii", [field]);
    if (own.length > 1) await scanJoined("pii", linesOf(segment));
    if (segment.name) await scanJoined("pii", [`"${segment.name}": "`, ...own, '"']);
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

interface Piece {
  field: ScannedField;
  text: string;
  offset: number;
  /** Whether a span of the field that was found in this piece is kept. */
  counts(span: Span): boolean;
}

/** Neighbours change only how a long field's two ends are read, so beside them its middle is not read again. */
function piecesOf(field: ScannedField, hasNeighbours: boolean): (string | Piece)[] {
  const { text } = field;
  if (!hasNeighbours || text.length <= 2 * END_CHARS) return [{ field, text, offset: 0, counts: () => true }];
  // What is found near a cut may be the work of the cut.
  return [
    { field, text: text.slice(0, END_CHARS), offset: 0, counts: ({ start }) => start < END_CHARS / 4 },
    "\n\n",
    {
      field,
      text: text.slice(-END_CHARS),
      offset: text.length - END_CHARS,
      counts: ({ end }) => end > text.length - END_CHARS / 4,
    },
  ];
}

/** Adds what another reading of a field found. What overlaps an earlier span widens the mask, and is not counted again. */
export function addSpans(field: ScannedField, spans: readonly Finding[]): void {
  if (spans.length === 0) return;
  const marks = new Uint8Array(field.text.length);
  for (const { start, end } of field.spans) marks.fill(1, start, end);
  for (const span of spans) {
    const earlier = marks.subarray(span.start, span.end);
    if (!earlier.includes(1)) field.findings.push(span);
    if (earlier.includes(0)) field.spans.push(span);
  }
}

interface Joined<Part> {
  text: string;
  /** The pieces that a span of `text` overlaps, each with its own part of the span. */
  locate<Found extends Span>(span: Found): [Part, Found][];
}

/** Texts side by side, as a model will read them. Plain strings are context: no span is ever located in them. */
function joinPieces<Part extends { text: string }>(parts: readonly (string | Part)[]): Joined<Part> {
  const placed: { piece: Part; start: number; end: number }[] = [];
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
