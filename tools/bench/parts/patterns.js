import { benchPatterns, PATTERN_PEERS } from "../patterns.js";
import { failed } from "../support/attempt.js";
import { targetRow, throughput, timesMore } from "../support/tables.js";

export const peers = PATTERN_PEERS;
export const needsData = true;

export async function* measure({ data, quick }) {
  const { speed, rows } = await benchPatterns(data, { longChars: quick ? 2e5 : 1e7, accuracy: false });
  for (const { workload, rates } of speed) {
    const [[, ours], ...others] = rates;
    // A peer that didn't run might have been the fastest.
    const peer = others.find(([, rate]) => failed(rate)) ?? others.toSorted((a, b) => b[1] - a[1])[0];
    const work = `${workload}, beside the fastest`;
    // `rows` gives every tool's figure.
    yield { ...targetRow({ work, format: throughput, ours, peer, goal: timesMore(3) }), standsElsewhere: true };
  }
  yield* rows;
}
