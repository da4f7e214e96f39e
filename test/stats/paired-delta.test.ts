import fc from "fast-check";
import { expect, test } from "vitest";
import { casesNeeded, pairedDelta } from "../../src/stats/paired-delta.js";
import { Z_95 } from "../../src/stats/rate.js";
import { pairsWith } from "./pairs-with.js";
import { coverage, flipWith } from "./simulated-cases.js";

const tables = fc
  .record({ gained: fc.nat(40), lost: fc.nat(40), same: fc.integer({ min: 1, max: 200 }) })
  .map(({ gained, lost, same }) => ({ gained, lost, of: gained + lost + same }));

test("2 gained and 12 lost in 100 have Tango's interval", () => {
  expect(pairedDelta(pairsWith({ gained: 2, lost: 12, of: 100 }))).toEqual({
    pairs: 100,
    gained: 2,
    lost: 12,
    delta: -0.1,
    ci: [expect.closeTo(-0.1819, 4), expect.closeTo(-0.031, 4)],
  });
});

test("no pairs is not measured", () => {
  expect(pairedDelta([])).toEqual({ pairs: 0, gained: 0, lost: 0, delta: null, ci: null });
});

/** The score statistic, with the nuisance share found by searching the likelihood rather than by formula. */
function score({ gained, lost, of }, delta) {
  const term = (count, chance) => (count === 0 ? 0 : count * Math.log(chance));
  const likelihood = (q) => term(gained, q + delta) + term(lost, q) + term(of - gained - lost, 1 - 2 * q - delta);
  let [from, to] = [Math.max(0, -delta), (1 - delta) / 2];
  for (let step = 0; step < 80; step++) {
    const third = (to - from) / 3;
    if (likelihood(from + third) < likelihood(to - third)) from += third;
    else to -= third;
  }
  return (gained - lost - of * delta) / Math.sqrt(of * (2 * from + delta * (1 - delta)));
}

test("each bound is where the score test starts to reject", () => {
  fc.assert(
    fc.property(tables, (table) => {
      const [low, high] = pairedDelta(pairsWith(table)).ci;
      expect(score(table, low)).toBeCloseTo(Z_95, 4);
      expect(score(table, high)).toBeCloseTo(-Z_95, 4);
    }),
    { seed: 1 },
  );
});

test("identical repeats add no evidence", () => {
  fc.assert(
    fc.property(tables, fc.integer({ min: 2, max: 5 }), (table, repeats) => {
      const once = pairedDelta(pairsWith(table)).ci;
      expect(pairedDelta(pairsWith({ ...table, repeats })).ci).toEqual(once.map((bound) => expect.closeTo(bound, 9)));
    }),
    { seed: 1 },
  );
});

test("the interval reaches the end of the scale when every case flips", () => {
  expect(pairedDelta(pairsWith({ lost: 5, of: 5 })).ci).toEqual([-1, expect.closeTo(-0.131, 3)]);
  expect(pairedDelta(pairsWith({ gained: 1, of: 1 })).ci).toEqual([expect.closeTo(-0.587, 3), 1]);
});

test.each([
  [20, [3], 0.6, 0.1, 0.1],
  [100, [1], 0, 0.02, 0.12],
  [100, [3], 0, 0.02, 0.12],
  [100, [3], 0.6, 0, 0.05],
  [1_000, [2], 0.6, 0.005, 0.005],
])("coverage is near 95%%: %i cases of sizes %j, steadiness %d, +%d -%d", (cases, sizes, steadiness, gain, loss) => {
  const interval = (sample) => pairedDelta(sample).ci;
  const covered = coverage({ cases, sizes, steadiness }, gain - loss, flipWith(gain, loss), interval);
  expect(covered).toBeGreaterThan(0.925);
  expect(covered).toBeLessThan(0.99);
});

test.each([1, 3])("10 identical cases, run %i times, need 73 at a margin of 5 points", (repeats) => {
  expect(casesNeeded(pairsWith({ of: 10, repeats }), 0.05)).toBe(73);
  expect(pairedDelta(pairsWith({ of: 73, repeats })).ci[0]).toBeGreaterThan(-0.05);
  expect(pairedDelta(pairsWith({ of: 72, repeats })).ci[0]).toBeLessThan(-0.05);
});

test("a loss beyond the margin needs the cases that would show it as a regression", () => {
  expect(casesNeeded(pairsWith({ lost: 1, of: 10 }), 0.05)).toBe(39);
  expect(pairedDelta(pairsWith({ lost: 4, of: 40 })).ci[1]).toBeLessThan(0);
});

test("a settled test needs no more cases than it has", () => {
  expect(casesNeeded(pairsWith({ of: 200 }), 0.05)).toBe(200);
});

test("no number of cases is named when none would settle it", () => {
  expect(casesNeeded(pairsWith({ gained: 1, lost: 1, of: 50 }), 0)).toBeNull();
  expect(casesNeeded([], 0.05)).toBeNull();
});
