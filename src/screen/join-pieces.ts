import type { Span } from "../detect/detector.js";

export interface Joined<Piece> {
  text: string;
  /** The pieces that a span of `text` overlaps, each with its own part of the span. */
  locate<Found extends Span>(span: Found): [Piece, Found][];
}

/** Texts side by side, as a model will read them. Plain strings are context: no span is ever located in them. */
export function joinPieces<Piece extends { text: string }>(parts: readonly (string | Piece)[]): Joined<Piece> {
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
