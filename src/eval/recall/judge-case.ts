import type { Span } from "../../detect/detector.js";
import { mergeSpans } from "../../detect/pii/merge-spans.js";
import { knownSpanType } from "../../detect/pii/span-types.js";
import type { Range, SpanCase } from "../../trials/read-dataset.js";
import type { RecallCase } from "./recall-run.js";

const IDENTIFYING = /[\p{L}\p{N}]/u;

/** A span counts as masked only when no letter or digit of it is left. The finding's type doesn't matter. */
export function judgeCase({ id, group, text, spans }: SpanCase, found: readonly Span[]): RecallCase {
  const masks = mergeSpans(found);
  const isMasked = coverageOf(masks, text.length);
  const isLabelled = coverageOf(spans, text.length);
  const remnant = ({ start, end }: Range) =>
    text
      .slice(start, end)
      .split("")
      .filter((_, offset) => !isMasked[start + offset])
      .join("");

  return {
    id,
    group,
    spans: spans.map((span) => ({
      type: knownSpanType(span.type) ?? "unknown",
      masked: isMasked.subarray(span.start, span.end).includes(1) && !IDENTIFYING.test(remnant(span)),
    })),
    false_hits: masks
      .filter(({ start, end }) => !isLabelled.subarray(start, end).includes(1))
      .map(({ type }) => knownSpanType(type) ?? "other"),
  };
}

function coverageOf(ranges: readonly Range[], length: number): Uint8Array {
  const covered = new Uint8Array(length);
  for (const { start, end } of ranges) covered.fill(1, start, end);
  return covered;
}
