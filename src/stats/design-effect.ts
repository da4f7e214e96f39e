import { Z_95 } from "./z-95.js";

/** The observations of one case or group: how many, and the sum of their values. */
export interface Cluster {
  size: number;
  sum: number;
}

export function addToCluster(clusters: Map<string, Cluster>, name: string, value: number): void {
  const cluster = clusters.get(name);
  if (cluster === undefined) {
    clusters.set(name, { size: 1, sum: value });
    return;
  }
  cluster.size += 1;
  cluster.sum += value;
}

/**
 * Near 0% or 100%, a sample holds too few exceptions to show whether they come singly or as whole clusters, and the
 * plain estimate is then 0/0 or far too small. So this share of one wholly exceptional cluster is added to it.
 */
const UNSEEN_CLUSTER = 0.5;

/**
 * How many observations are worth one independent observation: the cluster-robust variance of their mean over its
 * variance under independence. From 1 to the largest cluster's size. `squares` is the sum of the squared values.
 */
export function designEffect(clusters: readonly Cluster[], squares: number): number {
  let total = 0;
  let sum = 0;
  let squaredSizes = 0;
  let largest = 1;
  for (const cluster of clusters) {
    total += cluster.size;
    sum += cluster.sum;
    squaredSizes += cluster.size ** 2;
    largest = Math.max(largest, cluster.size);
  }
  if (largest === 1 || clusters.length === 1) return largest;

  const mean = sum / total;
  const between = clusters.reduce((spread, cluster) => spread + (cluster.sum - mean * cluster.size) ** 2, 0);
  const independent = Math.max(0, squares - sum * mean);
  // The size of the cluster that an average observation lies in, and the design effect if clusters always agree.
  const typicalSize = squaredSizes / total;
  const effect =
    (between * fewClustersFactor(clusters.length) + UNSEEN_CLUSTER * typicalSize ** 2) /
    (independent + UNSEEN_CLUSTER * typicalSize);
  return Math.min(largest, Math.max(1, effect));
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
