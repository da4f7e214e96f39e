import type { Interval } from "./rate.js";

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
  throw new Error(`This part is not built yet: ${typeof pairs}`);
}
