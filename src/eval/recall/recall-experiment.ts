import { detect } from "../../detect/detect.js";
import { mergeSpans, type Span } from "../../detect/detector.js";
import { knownSpanType } from "../../detect/pii/classes.js";
import type { Sidecar } from "../../detect/sidecar.js";
import type { Range, SpanCase } from "../../trials/read-dataset.js";
import type { ArmResult, RecallCase } from "./recall-run.js";
import { scoreArm } from "./recall-run.js";

/** Runs the detectors, alone and then joined by the sidecar. A sidecar that fails ends the run: it is never scored. */
export async function measureRecall(
  cases: readonly SpanCase[],
  sidecar?: Sidecar,
  onProgress?: (done: number) => void,
  detectors: readonly string[] = ["safe-harbor@v1"],
): Promise<ArmResult[]> {
  const alone: RecallCase[] = [];
  const joined: RecallCase[] = [];
  for (const spanCase of cases) {
    const found = await detect(spanCase.text, { detectors });
    alone.push(judgeCase(spanCase, found));
    if (!sidecar) continue;
    const more = await sidecar.scan(spanCase.text, { source: "variable", tier: "semi" });
    joined.push(judgeCase(spanCase, [...found, ...more]));
    onProgress?.(joined.length);
  }
  return [scoreArm("in-process", alone), ...(sidecar ? [scoreArm("with sidecar", joined)] : [])];
}

const IDENTIFYING = /[\p{L}\p{N}]/u;

/** A span counts as masked only when no letter or digit of it is left. The finding's type doesn't matter. */
export function judgeCase({ id, group, text, spans }: SpanCase, found: readonly Span[]): RecallCase {
  const masks = mergeSpans(found);
  const isMasked = markRanges(masks, text.length);
  const isLabelled = markRanges(spans, text.length);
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

function markRanges(ranges: readonly Range[], length: number): Uint8Array {
  const covered = new Uint8Array(length);
  for (const { start, end } of ranges) covered.fill(1, start, end);
  return covered;
}
