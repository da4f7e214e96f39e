import { benchPii, PII_PEERS } from "../pii.js";
import { atLeast, size, targetRow, throughput, timesMore } from "../support/tables.js";

export const peers = PII_PEERS;
export const needsData = true;

export async function* measure({ data, quick }) {
  const { rates, shortRate, longRate, longBytes, rows } = await benchPii(data, { limit: quick ? 100 : undefined });
  const row = (work, ours, more) => targetRow({ work, format: throughput, ours, ...more });
  const goal = atLeast(20, throughput);
  const beside = { peer: ["Presidio", rates.Presidio], goal: timesMore(5) };
  // `rows` gives every tool's speed.
  yield { ...row("`phi@v1`, short texts", rates.modelrig, beside), standsElsewhere: true };
  yield row("`safe-harbor@v1`, short texts", shortRate, { goal });
  yield row(`\`safe-harbor@v1\`, one text of ${size(longBytes)}`, longRate, { goal });
  yield* rows;
}
