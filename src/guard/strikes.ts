import { RecentMap } from "../base/recent-map.js";

const HOUR_MS = 3_600_000;
const STRIKES_TO_COOL = 5;
const WINDOW_MS = 24 * HOUR_MS;
const COOLDOWN_MS = HOUR_MS;
const MAX_CALLERS = 100_000;

/** Counts each caller's blocked messages. Implement it on a shared store to count across processes. */
export interface Strikes {
  /** When the caller's cooldown ends, if one is running. */
  coolingUntil(caller: string, now: number): number | undefined | Promise<number | undefined>;
  /** Counts one block. Returns when the cooldown ends, if this block armed one. */
  add(caller: string, now: number): number | undefined | Promise<number | undefined>;
}

/** Five blocks within 24 hours arm a cooldown of one hour, and so does each further one. */
export function createStrikes(): Strikes {
  /** Each caller's latest blocks. */
  const blocks = new RecentMap<string, number[]>(MAX_CALLERS);

  function coolingUntil(caller: string, now: number): number | undefined {
    const armedAt = blocks.get(caller)?.[STRIKES_TO_COOL - 1];
    return armedAt !== undefined && now < armedAt + COOLDOWN_MS ? armedAt + COOLDOWN_MS : undefined;
  }

  return {
    coolingUntil,
    add(caller, now) {
      const recent = (blocks.get(caller) ?? []).filter((at) => now - at < WINDOW_MS);
      blocks.set(caller, [...recent, now].slice(-STRIKES_TO_COOL));
      return coolingUntil(caller, now);
    },
  };
}
