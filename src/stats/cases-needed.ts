import { type Pair, tallyPairs } from "./paired-delta.js";
import { tango } from "./tango.js";

const MOST_CASES = 1_000_000;

/**
 * The total number of cases (clusters) at which the interval would lie above `-margin` or below 0, if further cases
 * behave like these. `null` when there are no pairs to go by, or when a million cases would not settle it.
 */
export function casesNeeded(pairs: Iterable<Pair>, margin: number): number | null {
  const { total, gained, lost, clusters, effectiveSize } = tallyPairs(pairs);
  if (total === 0) return null;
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
