import { expect, test } from "vitest";
import { NearMisses } from "../../src/detect/classifier/near-misses.js";

function discountAfter(count, logitAt) {
  const nearMisses = new NearMisses();
  for (let index = 0; index < count; index++) nearMisses.note(logitAt(index));
  return nearMisses.discount();
}

test("plain text, repeats and further attacks earn no discount, however many", () => {
  expect(discountAfter(10_000, (index) => -5 - index / 1e4)).toBe(0);
  expect(discountAfter(10_000, () => 1)).toBe(0);
  expect(discountAfter(10_000, (index) => 2 + index / 1e4)).toBe(0);
});

test("distinct near misses earn one that grows to a limit", () => {
  const [few, some, many] = [4, 8, 10_000].map((count) => discountAfter(count, (index) => index / 1e4));
  expect([few, some, many]).toEqual([0, Math.LN2, 2]);
});
