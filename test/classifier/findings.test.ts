import fc from "fast-check";
import { expect, test } from "vitest";
import { findingsFrom } from "../../src/detect/classifier/findings.js";

test("findings never overlap, keep the best score, and cover every window that would be acted on", () => {
  const window = fc.record({ length: fc.integer({ min: 1, max: 3 }), eighths: fc.integer({ min: 0, max: 8 }) });
  fc.assert(
    fc.property(fc.array(window, { maxLength: 30 }), (drawn) => {
      const windows = drawn.map(({ length, eighths }, index) => ({
        start: index + 3 - length,
        end: index + 3,
        confidence: eighths / 8,
      }));
      const spans = findingsFrom(windows);

      for (const [index, span] of spans.slice(1).entries()) expect(span.start).toBeGreaterThanOrEqual(spans[index].end);
      const best = (items) => Math.max(0.5, ...items.map(({ confidence }) => confidence));
      expect(best(spans)).toBe(best(windows));
      for (const { start, end } of windows.filter(({ confidence }) => confidence >= 0.8)) {
        expect(spans.some((span) => span.confidence >= 0.8 && span.start <= start && end <= span.end)).toBe(true);
      }
    }),
    { seed: 1, numRuns: 500 },
  );
});

test("the best passage is reported on request, however low it scores", () => {
  const passages = [0.1, 0.3, 0.2].map((confidence, start) => ({ start, end: start + 1, confidence }));
  expect(findingsFrom(passages)).toEqual([]);
  expect(findingsFrom(passages, true)).toMatchObject([{ start: 1, confidence: 0.3 }]);
  expect(findingsFrom([], true)).toEqual([]);
});
