import { groupBy } from "../base/collections.js";
import type { Cluster, Interval } from "./rate.js";
import { findEdge } from "./rate.js";

/** Each bound is wrong with a chance of 2.5%. */
const WINNINGS = 40;
/** The shares of their capital that seven bettors stake on each cluster. Each suits another distance from the truth. */
const STAKES = Array.from({ length: 7 }, (_, halvings) => 0.95 / 2 ** halvings);
const HALVINGS = 30;

export const RATES: Interval = [0, 1];
export const DIFFERENCES: Interval = [-1, 1];

/**
 * A 95% interval for the mean observation, which holds however often it is looked at while clusters arrive in random
 * order. A mean is ruled out once bets against it have multiplied their capital by 40: fair bets ever do so with a
 * chance of at most 1 in 40 (Ville's inequality). `largest` is the size of the largest cluster, seen or still to come,
 * and `range` holds every observation. With `ways`, each bound is wrong that many times less often.
 */
export function anytimeInterval(clusters: readonly Cluster[], largest: number, range: Interval, ways = 1): Interval {
  const total = clusters.reduce((all, { size }) => all + size, 0);
  if (total === 0) return range;
  const observed = clusters.reduce((all, { sum }) => all + sum, 0) / total;
  const alike = [...groupBy(clusters, ({ size, sum }) => `${size} ${sum}`).values()];

  const boundToward = (end: number) => {
    // No cluster can cost a bettor more than the stake: the worst is the largest one, with every observation at `end`.
    const capital = (mean: number, stake: number) =>
      Math.exp(
        alike.reduce((log, same) => {
          const { size, sum } = same[0] as Cluster;
          return log + same.length * Math.log1p((stake * (sum - mean * size)) / (largest * (mean - end)));
        }, 0),
      );
    const winnings = (mean: number) => STAKES.reduce((all, stake) => all + capital(mean, stake), 0) / STAKES.length;
    return findEdge(observed, end, HALVINGS, (mean) => winnings(mean) >= WINNINGS * ways);
  };
  return [boundToward(range[0]), boundToward(range[1])];
}
