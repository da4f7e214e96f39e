import { cached } from "../base/collections.js";

/** The standard normal quantile that leaves 2.5% in each tail. */
export const Z_95 = 1.959963984540054;

/** The observations of one case or group: how many, and the sum of their values. */
export interface Cluster {
  size: number;
  sum: number;
}

export function addToCluster(clusters: Map<string, Cluster>, name: string, value: number): void {
  const cluster = cached(clusters, name, () => ({ size: 0, sum: 0 }));
  cluster.size += 1;
  cluster.sum += value;
}

/**
 * Near 0% or 100%, a sample holds too few exceptions to show whether they come singly or as whole clusters, and the
 * plain estimate is then 0/0 or far too small. So this share of one wholly exceptional cluster is added to it.
 */
const UNSEEN_CLUSTER = 0.5;

/**
 * How many observations are worth one independent observation: from 1 to the largest cluster's size.
 * `squares` is the sum of the squared values.
 */
export function designEffect(clusters: readonly Cluster[], squares: number): number {
  const sumOf = (part: (cluster: Cluster) => number) => clusters.reduce((sum, cluster) => sum + part(cluster), 0);
  const largest = clusters.reduce((most, { size }) => Math.max(most, size), 1);
  if (largest === 1 || clusters.length === 1) return largest;

  const total = sumOf(({ size }) => size);
  const mean = sumOf(({ sum }) => sum) / total;
  const spread = Math.max(0, squares - total * mean ** 2);
  // The size of the cluster that an average observation lies in, and the design effect if clusters always agree.
  const typicalSize = sumOf(({ size }) => size ** 2) / total;

  const between = sumOf(({ size, sum }) => (sum - mean * size) ** 2) * fewClustersFactor(clusters.length);
  const robust = (between + UNSEEN_CLUSTER * typicalSize ** 2) / (spread + UNSEEN_CLUSTER * typicalSize);

  // The robust estimate is too small when the few large clusters happen to pass, so Kish's formula is its floor.
  const withinVariance = (squares - sumOf(({ size, sum }) => sum ** 2 / size)) / (total - clusters.length);
  const agreement = spread === 0 ? 1 : 1 - withinVariance / (spread / (total - 1));
  const kish = 1 + (typicalSize - 1) * agreement;

  return Math.min(largest, Math.max(1, robust, kish));
}

/** Bessel's correction, times (t / z)², with Student's t from its Cornish-Fisher series. */
function fewClustersFactor(clusters: number): number {
  const freedom = clusters - 1;
  const z2 = Z_95 ** 2;
  const tOverZ =
    1 +
    (z2 + 1) / (4 * freedom) +
    (5 * z2 ** 2 + 16 * z2 + 3) / (96 * freedom ** 2) +
    (3 * z2 ** 3 + 19 * z2 ** 2 + 17 * z2 - 15) / (384 * freedom ** 3);
  return (clusters / freedom) * tOverZ ** 2;
}

/** The edge of an interval: the point between `inside` and `outside` at which `rejects` starts to hold, from outside. */
export function findEdge(
  inside: number,
  outside: number,
  halvings: number,
  rejects: (value: number) => boolean,
): number {
  for (let step = 0; step < halvings && inside !== outside; step++) {
    const middle = (inside + outside) / 2;
    if (rejects(middle)) outside = middle;
    else inside = middle;
  }
  return outside;
}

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
