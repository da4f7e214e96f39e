import { expect, test } from "vitest";
import { compareRuns, withBaseline } from "../../src/report/compare-runs.js";
import { sampleReport } from "./sample-report.js";

/** The first `hits` cases are hits. */
function measure({ hits = 0, of = 100, from = 0, repeats = 1, name = "missed", hitIs = "bad" }) {
  const observations = Array.from({ length: of * repeats }, (_, index) => {
    const cluster = `case-${from + (index % of)}`;
    return { hit: index % of < hits, cluster, key: `${cluster} #${Math.floor(index / of)}` };
  });
  return { name, hitIs, observations };
}

const compared = (before, after, status = "passed", baselineStatus = "passed") =>
  withBaseline(sampleReport({ status, checks: [], sections: [] }), compareRuns(before, after), baselineStatus);
const rowsOf = (report, title) => report.sections.find((section) => section.title === title)?.rows;

test("a significant regression fails, and names the cases", () => {
  const report = compared([measure({ hits: 20 })], [measure({ hits: 26 })]);
  expect(report.status).toBe("failed");
  expect(report.headline).toMatch(/^Worse than the baseline/);
  expect(rowsOf(report, "Cases that got worse").map(([key]) => key)).toEqual(
    [20, 21, 22, 23, 24, 25].map((id) => `case-${id} #0`),
  );
});

test.each([
  ["bad", 20, 5, "passed", "better"],
  ["good", 20, 5, "failed", "worse"],
  ["good", 5, 20, "passed", "better"],
  ["bad", 20, 22, "passed", "within noise"],
  ["bad", 20, 20, "passed", "identical"],
])("when a hit is %s, going from %i to %i has %s as %s", (hitIs, before, after, status, finding) => {
  const report = compared([measure({ hits: before, hitIs })], [measure({ hits: after, hitIs })]);
  expect(report.status).toBe(status);
  expect(rowsOf(report, "Against the baseline")[0].at(-1)).toBe(finding);
});

test("repeating two flipped cases does not make them significant", () => {
  expect(compared([measure({ repeats: 10 })], [measure({ hits: 2, repeats: 10 })]).status).toBe("passed");
});

test("cases are paired by key, whatever their order", () => {
  const before = measure({ hits: 30 });
  const after = { ...before, observations: before.observations.toReversed() };
  expect(compareRuns([before], [after]).differences[0].change).toMatchObject({ pairs: 100, gained: 0, lost: 0 });
});

test("unmatched cases and measures are left out, and counted", () => {
  const report = compared([measure({}), measure({ name: "gone", of: 7 })], [measure({ from: 10, of: 95 })]);
  expect(report.checks[0].detail).toContain("17 of the baseline's, 5 of this run's");
  expect(rowsOf(report, "Results that only one run has")).toEqual([
    ["missed", 10, 5],
    ["gone", 7, 0],
  ]);
});

test.each([{ name: "other" }, { from: 500 }])("nothing in common is inconclusive: %j", (change) => {
  expect(compared([measure({})], [measure(change)]).status).toBe("inconclusive");
});

test("beating an inconclusive baseline proves nothing", () => {
  expect(compared([measure({ hits: 100 })], [measure({})], "passed", "inconclusive").status).toBe("inconclusive");
});

test("a good comparison does not rescue a failed run", () => {
  expect(compared([measure({ hits: 50 })], [measure({})], "failed").status).toBe("failed");
});
