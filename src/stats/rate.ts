import { addToCluster, type Cluster, designEffect } from "./design-effect.js";
import { Z_95 } from "./z-95.js";

export type Interval = [low: number, high: number];

/** `ci` is a 95% interval, and `null` when `of` is 0: not measured. */
export interface Rate {
  count: number;
  of: number;
  ci: Interval | null;
}

export interface Observation {
  hit: boolean;
  /** Repeats of a case, and cases of one group, share a cluster. */
  cluster: string;
}

/** A Wilson interval, widened where observations share a cluster. */
export function rateOf(observations: Iterable<Observation>): Rate {
  const clusters = new Map<string, Cluster>();
  let count = 0;
  let of = 0;
  for (const { hit, cluster } of observations) {
    addToCluster(clusters, cluster, hit ? 1 : 0);
    if (hit) count += 1;
    of += 1;
  }
  if (of === 0) return { count, of, ci: null };
  return { count, of, ci: wilson(count / of, of / designEffect([...clusters.values()], count)) };
}

/** For counts of independent events, where `rateOf` would find every cluster to be of one. */
export function independentRate(count: number, of: number): Rate {
  return { count, of, ci: of === 0 ? null : wilson(count / of, of) };
}

function wilson(share: number, size: number): Interval {
  const pull = Z_95 ** 2 / size;
  const centre = (share + pull / 2) / (1 + pull);
  const half = Math.sqrt(pull * share * (1 - share) + pull ** 2 / 4) / (1 + pull);
  // Rounding would otherwise leave 0 of n just outside its own interval.
  return [share === 0 ? 0 : centre - half, share === 1 ? 1 : centre + half];
}
