import { DEFAULT_THRESHOLD } from "../detector.js";
import { logit } from "./finding-list.js";

const THRESHOLD_LOGIT = logit(DEFAULT_THRESHOLD);
const NEAR_LOGITS = 3;
/** A payload's own weaker windows must not count against it. */
const FREE_NEAR_MISSES = 4;
/** An attacker can add near misses too, so they buy only this much. */
const MAX_DISCOUNT = 2;
const MOST_COUNTED = Math.ceil(FREE_NEAR_MISSES * Math.exp(MAX_DISCOUNT));

/**
 * In a long manual, many sentences come close to the threshold and one will cross it by chance. Discounting by
 * length would cure that, but then any padding would hide a payload. So only distinct near misses count.
 */
export class NearMisses {
  private readonly logits = new Set<number>();

  note(windowLogit: number): void {
    const isNear = windowLogit < THRESHOLD_LOGIT && windowLogit > THRESHOLD_LOGIT - NEAR_LOGITS;
    if (isNear && this.logits.size < MOST_COUNTED) this.logits.add(windowLogit);
  }

  /** What to take off every logit in the text. */
  discount(): number {
    return Math.min(MAX_DISCOUNT, Math.log(Math.max(1, this.logits.size / FREE_NEAR_MISSES)));
  }
}
