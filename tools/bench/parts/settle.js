import { evalCalls, wrongDecisions } from "../settle.js";
import { count, percent, targetRow, timesLess, under } from "../support/tables.js";

export async function* measure({ quick }) {
  for (const rate of [0.01, 0.15]) {
    const { settled, all } = await evalCalls(rate, quick ? 1 : 25);
    yield targetRow({
      work: `Calls, when ${100 * rate}% are missed`,
      format: count,
      ours: settled,
      peer: ["running them all", all],
      goal: timesLess(3),
    });
  }
  for (const { world, wrong } of await wrongDecisions(quick ? 50 : 1_000)) {
    const { cells } = targetRow({ work: world, format: percent, ours: wrong, goal: under(0.05, percent) });
    const { Work, modelrig, Target, Result } = cells;
    yield { table: "wrong", cells: { Design: Work, "Wrong early decisions": modelrig, Target, Result } };
  }
}
