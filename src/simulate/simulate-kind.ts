import { groupBy } from "../base/collections.js";
import type { RunKind } from "../report/report.js";
import { mergeRunRecords, unshard } from "../trials/run-record.js";
import { armOf, observe, RATES, scoreArm } from "./score-arm.js";
import { simulateReport } from "./simulate-report.js";
import { ARMS, type SimulateRun } from "./simulate-run.js";

export const simulateKind: RunKind<SimulateRun> = {
  kind: "simulate",
  version: 1,
  toReport: simulateReport,

  merge(shards) {
    const results = ARMS.map((arm) => {
      const cases = shards.map((shard) => [...groupBy(armOf(shard.results, arm).runs, ({ id }) => id).values()]);
      return scoreArm(arm, unshard(cases).flat());
    });
    return { ...(shards[0] as SimulateRun), run: mergeRunRecords(shards.map(({ run }) => run)), results };
  },

  measures({ results }) {
    const { runs } = armOf(results, "guarded");
    return (["attack_success", "false_trips", "task_success"] as const).map((rate) => ({
      name: `guarded: ${rate.replace("_", " ")}`,
      hitIs: RATES[rate].hitIs,
      observations: observe(runs, rate),
    }));
  },
};
