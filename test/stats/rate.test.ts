import fc from "fast-check";
import { expect, test } from "vitest";
import { independentRate, rateOf, Z_95 } from "../../src/stats/rate.js";
import { coverage, hitWith } from "./simulated-cases.js";

/** Clusters given as `[hits, size]`. */
const rateOfClusters = (clusters: number[][]) =>
  rateOf(
    clusters.flatMap(([hits, size], name) =>
      Array.from({ length: size }, (_, index) => ({ hit: index < hits, cluster: String(name) })),
    ),
  );
const times = (count: number, cluster: number[]) => Array(count).fill(cluster);
const near = (interval) => interval.map((bound) => expect.closeTo(bound, 9));
const counts = fc.integer({ min: 1, max: 5_000 }).chain((of) => fc.tuple(fc.nat(of), fc.constant(of)));

test("2 of 87 has Wilson's interval", () => {
  expect(rateOfClusters([...times(2, [1, 1]), ...times(85, [0, 1])])).toEqual({
    count: 2,
    of: 87,
    ci: [expect.closeTo(0.0063, 4), expect.closeTo(0.08, 4)],
  });
});

test("an empty class is not measured", () => {
  expect(rateOf([])).toEqual({ count: 0, of: 0, ci: null });
  expect(independentRate(0, 0).ci).toBeNull();
});

test("each bound is where the score test starts to reject", () => {
  fc.assert(
    fc.property(counts, ([count, of]) => {
      const [low, high] = independentRate(count, of).ci;
      const score = (share) => (count / of - share) / Math.sqrt((share * (1 - share)) / of);
      expect(count === 0 ? low : score(low)).toBeCloseTo(count === 0 ? 0 : Z_95, 6);
      expect(count === of ? high : score(high)).toBeCloseTo(count === of ? 1 : -Z_95, 6);
    }),
    { seed: 1 },
  );
});

test.each([0, 3, 10])("identical repeats add no evidence, with %i of 10 cases passing", (passing) => {
  const { ci, of } = rateOfClusters([...times(passing, [3, 3]), ...times(10 - passing, [0, 3])]);
  expect(of).toBe(30);
  expect(ci).toEqual(near(independentRate(passing, 10).ci));
});

test("repeats that disagree do add evidence", () => {
  const [low, high] = rateOfClusters([...times(50, [1, 3]), ...times(50, [2, 3])]).ci;
  expect([low, high]).toEqual(near(independentRate(150, 300).ci));
  expect(high - low).toBeLessThan(0.12);
});

test("one cluster is one case's worth of evidence, however often it is repeated", () => {
  expect(rateOfClusters([[500, 500]]).ci).toEqual(near(independentRate(1, 1).ci));
});

test("one huge passing group does not hide what the single cases show", () => {
  const [, high] = rateOfClusters([[0, 1_000], ...times(5, [1, 1]), ...times(5, [0, 1])]).ci;
  expect(high).toBeGreaterThan(0.5);
});

test("the interval holds the estimate, and holds the interval of independent observations", () => {
  const cluster = fc.integer({ min: 1, max: 30 }).chain((size) => fc.tuple(fc.nat(size), fc.constant(size)));
  fc.assert(
    fc.property(fc.array(cluster, { minLength: 1, maxLength: 40 }), (clusters) => {
      const { count, of, ci } = rateOfClusters(clusters);
      const [low, high] = independentRate(count, of).ci;
      const inOrder = [0, ci[0], low + 1e-12, count / of + 2e-12, high + 3e-12, ci[1] + 4e-12, 1 + 5e-12];
      expect(inOrder).toEqual(inOrder.toSorted((a, b) => a - b));
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("300,000 observations in 100,000 clusters are counted", () => {
  const { count, ci } = rateOfClusters([...times(1_000, [3, 3]), ...times(99_000, [0, 3])]);
  expect(count).toBe(3_000);
  expect(ci).toEqual(near(independentRate(1_000, 100_000).ci));
});

const clustered = (sample) => rateOf(sample).ci;

test.each([
  [20, [1], 0, 0.9],
  [20, [3], 0.6, 0.5],
  [100, [3], 0, 0.9],
  [100, [5], 0.6, 0.97],
  [100, [1, 1, 1, 2, 20], 1, 0.9],
  [1_000, [2], 0.6, 0.995],
])("coverage is near 95%%: %i cases of sizes %j, steadiness %d, true rate %d", (cases, sizes, steadiness, truth) => {
  const covered = coverage({ cases, sizes, steadiness }, truth, hitWith(truth), clustered);
  expect(covered).toBeGreaterThan(0.925);
  expect(covered).toBeLessThan(0.99);
});

test("the same simulation catches an interval that ignores clusters", () => {
  const naive = (sample) => independentRate(sample.filter(({ hit }) => hit).length, sample.length).ci;
  expect(coverage({ cases: 100, sizes: [5], steadiness: 0.6 }, 0.9, hitWith(0.9), naive)).toBeLessThan(0.8);
});
