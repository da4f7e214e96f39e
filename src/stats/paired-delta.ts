import { addToCluster, type Cluster, designEffect, findEdge, type Interval, Z_95 } from "./rate.js";

/** Enough halvings to narrow the range from -1 to 1 below 1e-14. */
const HALVINGS = 48;

/**
 * Tango's 95% score interval for a difference of paired proportions. `gained` and `lost` are shares of the pairs,
 * and `size` is the number of independent pairs, which need not be whole.
 */
export function tango(gained: number, lost: number, size: number): Interval {
  const rejects = (delta: number) => {
    // The most likely share of lost pairs if the true difference is `delta`: the larger root of a quadratic.
    const b = (2 - gained + lost) * delta - gained - lost;
    const likelyLost = (Math.sqrt(Math.max(0, b ** 2 + 8 * lost * delta * (1 - delta))) - b) / 4;
    return size * (gained - lost - delta) ** 2 > Z_95 ** 2 * (2 * likelyLost + delta * (1 - delta));
  };
  const boundToward = (end: number) => findEdge(gained - lost, end, HALVINGS, rejects);
  return [boundToward(-1), boundToward(1)];
}

export interface Pair {
  before: boolean;
  after: boolean;
  cluster: string;
}

/** After minus before. `delta` and `ci` are `null` when there are no pairs. */
export interface PairedDelta {
  pairs: number;
  gained: number;
  lost: number;
  delta: number | null;
  ci: Interval | null;
}

/** Tango's 95% score interval, widened where pairs share a cluster. */
export function pairedDelta(pairs: Iterable<Pair>): PairedDelta {
  const { total, gained, lost, effectiveSize } = tallyPairs(pairs);
  if (total === 0) return { pairs: 0, gained, lost, delta: null, ci: null };
  const ci = tango(gained / total, lost / total, effectiveSize);
  return { pairs: total, gained, lost, delta: (gained - lost) / total, ci };
}

export function tallyPairs(pairs: Iterable<Pair>) {
  const clusters = new Map<string, Cluster>();
  let total = 0;
  let gained = 0;
  let lost = 0;
  for (const { before, after, cluster } of pairs) {
    const change = Number(after) - Number(before);
    addToCluster(clusters, cluster, change);
    total += 1;
    if (change > 0) gained += 1;
    if (change < 0) lost += 1;
  }
  const effectiveSize = total / designEffect([...clusters.values()], gained + lost);
  return { total, gained, lost, clusters: [...clusters.values()], effectiveSize };
}

/**
 * The interval's upper end when it is one of `ways` intervals, so that all of them together lie too low with a chance
 * of at most 2.5%. Adding 2 ln(ways) to z² is a little stricter than Bonferroni's correction.
 */
export function highestAmong(pairs: Iterable<Pair>, ways: number): number {
  const { total, gained, lost, effectiveSize } = tallyPairs(pairs);
  return tango(gained / total, lost / total, (effectiveSize * Z_95 ** 2) / (Z_95 ** 2 + 2 * Math.log(ways)))[1];
}

const MOST_CASES = 1_000_000;

/**
 * The total number of cases (clusters) at which the interval would lie above `-margin` or below 0, if further cases
 * behave like these. `null` when there are no pairs to go by, or when a million cases would not settle it.
 */
export function casesNeeded(pairs: Iterable<Pair>, margin: number): number | null {
  const { total, gained, lost, effectiveSize, ...tally } = tallyPairs(pairs);
  if (total === 0) return null;
  const clusters = tally.clusters.length;
  const settles = (cases: number) => {
    const [low, high] = tango(gained / total, lost / total, (effectiveSize * cases) / clusters);
    return low > -margin || high < 0;
  };
  let enough = Math.max(clusters, MOST_CASES);
  if (!settles(enough)) return null;
  let tooFew = clusters - 1;
  while (enough - tooFew > 1) {
    const middle = Math.floor((tooFew + enough) / 2);
    if (settles(middle)) enough = middle;
    else tooFew = middle;
  }
  return enough;
}
