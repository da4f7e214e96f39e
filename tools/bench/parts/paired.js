import { pairedRows } from "../paired.js";
import { count, targetRow, timesLess } from "../support/tables.js";

export async function* measure() {
  for (const row of await pairedRows(({ conformance, flipping }) => conformance === 0.9 && flipping === 0.02)) {
    const target = targetRow({
      work: `Model calls to reach \`equivalent\` ${100 * row.power}% of the time`,
      format: count,
      ours: row.pairedCalls,
      peer: ["unpaired test", Math.min(row.unpairedCalls, row.unpairedSameCasesCalls)],
      goal: timesLess(2),
    });
    // docs/statistics.md gives the calls for an 80% chance.
    yield { ...target, standsElsewhere: row.power === 0.8 };
  }
}
