import type { Interval } from "./rate.js";
import { Z_95 } from "./z-95.js";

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
  const boundToward = (end: number) => {
    let inside = gained - lost;
    let outside = end;
    for (let step = 0; step < HALVINGS; step++) {
      const middle = (inside + outside) / 2;
      if (rejects(middle)) outside = middle;
      else inside = middle;
    }
    return outside;
  };
  return [boundToward(-1), boundToward(1)];
}
