import { type Clock, sleep } from "../core/clock.js";

/** How many trials may run at once: halved on a rate limit, and raised by one for each round of good calls. */
export class Throttle {
  readonly #clock: Clock;
  readonly #max: number;
  #limit: number;
  #pausedUntil = 0;

  constructor(clock: Clock, max: number) {
    this.#clock = clock;
    this.#max = max;
    this.#limit = max;
  }

  get limit(): number {
    return Math.floor(this.#limit);
  }

  onSuccess(): void {
    this.#limit = Math.min(this.#max, this.#limit + 1 / this.#limit);
  }

  onRateLimit(pauseMs: number): void {
    const now = this.#clock.now();
    // Calls in flight are refused together; that is one signal, not one each.
    if (now >= this.#pausedUntil) this.#limit = Math.max(1, this.#limit / 2);
    this.#pausedUntil = Math.max(this.#pausedUntil, now + pauseMs);
  }

  async untilUnpaused(signal: AbortSignal): Promise<void> {
    const remainingMs = this.#pausedUntil - this.#clock.now();
    if (remainingMs > 0) await sleep(this.#clock, remainingMs, signal);
  }
}
