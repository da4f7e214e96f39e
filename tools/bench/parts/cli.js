import { attempt } from "../support/attempt.js";
import * as jobs from "../support/commands.js";
import { costRow, count, size } from "../support/tables.js";
import { medianCost, repeat } from "../support/timing.js";
import { startMockModel } from "../support/workspace.js";

const of = (things) => (total) => `${count(total)} ${things}`;

/**
 * A command, its job, its small and large sizes, and their unit. `eval` and `simulate` spend nearly all their time in
 * the classifier's tagger, at a steady cost for each text, so their large sizes are kept to seconds.
 */
const COMMANDS = [
  ["`scan`", (chars) => jobs.scanJob(chars), 2_000, 1e6, size],
  ["`scan`, patterns and classifier", jobs.classifyJob, 2_000, 1e6, size],
  ["`scan --mask`", jobs.maskJob, 2_000, 1e6, size],
  ["`run`", jobs.runJob, 2_000, 1e6, size],
  ["`eval`, builtin", jobs.builtinEvalJob, 100, 1_000, of("cases")],
  ["`simulate`", jobs.simulateJob, 5, 100, of("scenarios")],
  ["`bakeoff`", jobs.bakeoffJob, 20, 1_000, of("cases")],
  ["`report`, HTML with a baseline", jobs.reportJob, 100, 10_000, of("cases")],
  ["`stats`", jobs.statsJob, 100, 10_000, of("receipts")],
];

/** The part `scaling` measures these commands on large inputs. */
const IN_SCALING = /^`(?:scan|run|report|stats)\b/;

export async function* measure({ quick }) {
  const mock = await startMockModel();
  for (const [Command, prepare, small, large, unit] of COMMANDS) {
    for (const total of quick ? [small] : [small, large]) {
      const rounds = total === small && !quick ? 3 : 1;
      const cost = await attempt(async () => {
        const job = await prepare(total, mock);
        return medianCost(await repeat(rounds, () => job()));
      });
      const standsElsewhere = total === large && IN_SCALING.test(Command);
      yield { ...costRow({ Command, Input: unit(total) }, cost), standsElsewhere };
    }
  }
}
