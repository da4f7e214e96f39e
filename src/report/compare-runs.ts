import { groupBy } from "../base/collections.js";
import { type PairedDelta, pairedDelta } from "../stats/paired-delta.js";
import { type Rate, rateOf } from "../stats/rate.js";
import type { Measure } from "./report.js";

/** One measure, over the results that both runs have. */
export interface Difference {
  measure: string;
  baseline: Rate;
  current: Rate;
  /** Current minus baseline. */
  change: PairedDelta;
  /** `worse` or `better` when the 95% interval excludes zero. */
  finding: "worse" | "better" | "unclear";
  /** The keys of the results that went the wrong way. */
  worse: string[];
}

export interface Comparison {
  differences: Difference[];
  /** The results of each measure that only one run has, which no difference counts. */
  unmatched: { measure: string; baseline: number; current: number }[];
}

/** Pairs each observation with the baseline's of the same measure and key. */
export function compareRuns(baseline: readonly Measure[], current: readonly Measure[]): Comparison {
  const earlierByName = new Map(baseline.map((measure) => [measure.name, measure.observations]));
  const comparison: Comparison = { differences: [], unmatched: [] };
  for (const measure of current) {
    const earlier = earlierByName.get(measure.name) ?? [];
    earlierByName.delete(measure.name);
    const pairs = pairUp(earlier, measure.observations);
    if (pairs.length > 0) comparison.differences.push(differenceOf(measure, pairs));
    const left = { baseline: earlier.length - pairs.length, current: measure.observations.length - pairs.length };
    if (left.baseline + left.current > 0) comparison.unmatched.push({ measure: measure.name, ...left });
  }
  for (const [measure, { length }] of earlierByName) {
    if (length > 0) comparison.unmatched.push({ measure, baseline: length, current: 0 });
  }
  return comparison;
}

/** Observations that share a key are paired in order, so none is counted twice. */
function pairUp(earlier: Measure["observations"], later: Measure["observations"]) {
  const waiting = groupBy(earlier.toReversed(), ({ key }) => key);
  return later.flatMap(({ key, cluster, hit }) => {
    const match = waiting.get(key)?.pop();
    return match ? [{ key, cluster, before: match.hit, after: hit }] : [];
  });
}

function differenceOf({ name, hitIs }: Measure, pairs: ReturnType<typeof pairUp>): Difference {
  const change = pairedDelta(pairs);
  const [low, high] = change.ci ?? [0, 0];
  const hitIsBad = hitIs === "bad";
  const moved = low > 0 || high < 0;
  return {
    measure: name,
    baseline: rateOf(pairs.map(({ before, cluster }) => ({ hit: before, cluster }))),
    current: rateOf(pairs.map(({ after, cluster }) => ({ hit: after, cluster }))),
    change,
    finding: moved ? (low > 0 === hitIsBad ? "worse" : "better") : "unclear",
    worse: pairs.filter(({ before, after }) => before !== after && after === hitIsBad).map(({ key }) => key),
  };
}
