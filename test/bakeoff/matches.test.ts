import fc from "fast-check";
import { expect, test } from "vitest";
import { containsPhrase, matches, sameValue } from "../../src/bakeoff/expected.js";

test.each([
  ["  New\nYork ", "new york", true],
  ["Zoe\u0308", "Zo\u00eb", true],
  [0.3, 0.1 + 0.2, true],
  ["12.0", 12, true],
  ["TRUE", true, true],
  [{ a: { b: 1 } }, { a: { b: 1, c: 2 }, d: 3 }, true],
  [{ a: null }, {}, true],
  ["007", "7", false],
  [100_000_000_000_001, 100_000_000_000_002, false],
  [0, "", false],
  [0, null, false],
  [false, null, false],
  [1, true, false],
  [[1, 2], [2, 1], false],
  [[1], [1, 1], false],
  [{ constructor: "x" }, {}, false],
  [{ a: 1 }, null, false],
])("%j against %j: %s", (expected, actual, result) => {
  expect(matches(expected, actual)).toBe(result);
});

test.each([
  ["Refund APPROVED.", "refund approved", true],
  ["nothing, so no.", "no", true],
  ["返金を承認しました", "承認", true],
  ["It costs 12.", "12", true],
  ["nothing", "no", false],
  ["It costs 12.5", "12", false],
  ["It costs 1,200", "200", false],
])("%j contains %j: %s", (text, phrase, result) => {
  expect(containsPhrase(text, phrase)).toBe(result);
});

test("any value is the same as its copy, and sameness has no direction", () => {
  fc.assert(
    fc.property(fc.jsonValue(), fc.jsonValue(), (a, b) => {
      expect(sameValue(a, JSON.parse(JSON.stringify(a)))).toBe(true);
      expect(sameValue(a, b)).toBe(sameValue(b, a));
    }),
    { seed: 3 },
  );
});
