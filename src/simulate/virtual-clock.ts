import type { Clock } from "../base/clock.js";

export interface VirtualClock extends Clock {
  /** Time stands still until this real work is done. */
  hold<T>(work: Promise<T>): Promise<T>;
}

/** Jumps to its next timer whenever nothing else can happen, so that a delay costs no time. */
export function virtualClock(): VirtualClock {
  const timers = new Set<{ at: number; callback: () => void }>();
  let time = 0;
  let holds = 0;
  let isScheduled = false;

  // An immediate runs only once every promise that can settle has settled.
  function schedule(): void {
    if (isScheduled) return;
    isScheduled = true;
    setImmediate(() => {
      isScheduled = false;
      const [next] = [...timers].sort((a, b) => a.at - b.at);
      if (!next || holds > 0) return;
      timers.delete(next);
      time = next.at;
      next.callback();
      schedule();
    });
  }

  return {
    now: () => time,
    after(ms, callback) {
      const timer = { at: time + ms, callback };
      timers.add(timer);
      schedule();
      return () => void timers.delete(timer);
    },
    hold(work) {
      holds++;
      return work.finally(() => {
        holds--;
        schedule();
      });
    },
  };
}
