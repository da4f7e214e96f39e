import { addToCluster, type Cluster, designEffect } from "./design-effect.js";
import type { Interval } from "./rate.js";
import { tango } from "./tango.js";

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
  return { total, gained, lost, clusters: clusters.size, effectiveSize };
}
