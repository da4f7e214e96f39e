import { importSource } from "../support/source.js";
import { atLeast, atMost, NOT_MEASURED, percent, share, targetRow } from "../support/tables.js";

export const needsData = true;

export async function* measure({ data, leaveOut, quick }) {
  if (!leaveOut) return yield { note: `This part was ${NOT_MEASURED}: no --leave-out.` };
  const { benchCascade } = await importSource("tools/bench/cascade.ts");
  const { choices, shipped } = await benchCascade(data, leaveOut, quick ? 0.01 : 0.2);
  const row = (work, { count, of }, goal) =>
    targetRow({ work: `${work}, at ${shipped.level} (${count}/${of})`, format: percent, ours: count / of, goal });
  yield row("Calls saved", shipped.saved, atLeast(0.5, percent));
  yield row("Explicit injections cleared unseen", shipped.explicit, atMost(0.02, percent));
  yield row("Implicit injections cleared unseen", shipped.implicit);
  for (const { level, saved, explicit, implicit } of choices) {
    const cells = {
      "Level, on the other half of the groups": String(level),
      "Calls saved": share(saved),
      "Explicit cleared": share(explicit),
      "Implicit cleared": share(implicit),
    };
    yield { table: "levels", cells };
  }
}
