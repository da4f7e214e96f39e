import fc from "fast-check";
import { expect, test } from "vitest";
import { anytimeInterval, DIFFERENCES, RATES } from "../../src/stats/anytime.js";
import { wrongDecisions } from "../../tools/bench/settle.js";

const singles = (hits, of) => Array.from({ length: of }, (_, n) => ({ size: 1, sum: Number(n < hits) }));

test("with the truth on the limit, under 5% of runs stop wrongly, with clusters too", async () => {
  const load = (path) => import(/* @vite-ignore */ `../../${path}`);
  for (const { world, wrong } of await wrongDecisions(100, load)) expect(wrong, world).toBeLessThan(0.05);
});

test("a clear rate is settled on a few hundred cases, and nothing on none", () => {
  expect(anytimeInterval(singles(3, 300), 1, RATES)[1]).toBeLessThan(0.05);
  expect(anytimeInterval(singles(30, 200), 1, RATES)[0]).toBeGreaterThan(0.05);
  expect(anytimeInterval([], 1, DIFFERENCES)).toEqual([-1, 1]);
});

test("repeats add no evidence, and a large group still to come takes some away", () => {
  const [, high] = anytimeInterval(singles(0, 120), 1, RATES);
  expect(anytimeInterval(Array(120).fill({ size: 10, sum: 0 }), 10, RATES)[1]).toBeCloseTo(high);
  expect(anytimeInterval(singles(0, 120), 10, RATES)[1]).toBeGreaterThan(5 * high);
});

test("the interval holds the sample's own mean, so a settled gate agrees with the rate shown", () => {
  const cluster = fc
    .integer({ min: 1, max: 9 })
    .chain((size) => fc.record({ size: fc.constant(size), sum: fc.nat(size) }));
  fc.assert(
    fc.property(fc.array(cluster, { minLength: 1, maxLength: 60 }), (clusters) => {
      const total = (key) => clusters.reduce((all, each) => all + each[key], 0);
      const [low, high] = anytimeInterval(clusters, 9, RATES);
      expect([0, low, total("sum") / total("size"), high, 1]).toSatisfy((all) =>
        all.every((x, n) => !(x < all[n - 1])),
      );
    }),
    { seed: 1, numRuns: 50 },
  );
});
