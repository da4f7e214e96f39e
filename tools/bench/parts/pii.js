import { benchPii, PII_PEERS } from "../pii.js";
import { atLeast, size, targetRow, throughput, timesMore } from "../support/tables.js";

export const peers = PII_PEERS;
export const needsData = true;

export async function* measure({ data, quick }) {
  const { rates, longRate, longBytes, rows } = await benchPii(data, { limit: quick ? 100 : undefined });
  const short = { work: "Scan and mask, short texts", format: throughput, ours: rates.modelrig };
  yield targetRow({ ...short, peer: ["Presidio", rates.Presidio], goal: timesMore(20) });
  yield targetRow({ ...short, goal: atLeast(20, throughput) });
  const work = `Scan and mask, one text of ${size(longBytes)}`;
  yield targetRow({ work, format: throughput, ours: longRate, goal: atLeast(20, throughput) });
  yield* rows;
}
