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
  throw new Error(`This part is not built yet: ${typeof observations}`);
}
