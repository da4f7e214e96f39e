import { groupBy } from "../base/collections.js";
import { addUsage } from "../base/usage.js";
import type { Measure, RunKind } from "../report/report.js";
import { mergeRunRecords } from "../trials/run-record.js";
import { evalReport } from "./eval-report.js";
import type { EvalRun, GuardObservations } from "./eval-run.js";
import { compareModels, observe, QUESTIONS, scoreGuard } from "./score.js";

export function scoreRun(
  facts: Pick<EvalRun, "gates" | "notes" | "run" | "shard">,
  observations: GuardObservations[],
): EvalRun {
  return {
    kind: "eval",
    version: 1,
    ...facts,
    results: observations.map(scoreGuard),
    comparisons: compareModels(observations),
  };
}

export const evalKind: RunKind<EvalRun> = {
  kind: "eval",
  version: 1,
  toReport: evalReport,

  merge(shards) {
    const parts = groupBy(
      shards.flatMap(({ results }) => results),
      ({ guard, model }) => `${guard} ${model}`,
    );
    const observations = [...parts.values()].map((results: GuardObservations[]) => results.reduce(joinShards));
    const notes = [...new Set(shards.flatMap((shard) => shard.notes))];
    return scoreRun(
      { gates: shards[0]?.gates ?? {}, notes, run: mergeRunRecords(shards.map(({ run }) => run)) },
      observations,
    );
  },

  measures({ results }) {
    const hasSeveralModels = new Set(results.map(({ model }) => model)).size > 1;
    return results.flatMap(({ model, guard, cases }) =>
      (["missed", "false_alarms"] as const).map(
        (rate): Measure => ({
          name: `${guard}${hasSeveralModels ? `, ${model}` : ""}: ${rate.replace("_", " ")}`,
          hitIs: "bad",
          observations: [...observe(cases, QUESTIONS[rate])],
        }),
      ),
    );
  },
};

function joinShards(a: GuardObservations, b: GuardObservations): GuardObservations {
  const cannot_judge = [...new Set([...a.cannot_judge, ...b.cannot_judge])];
  return { ...a, cannot_judge, usage: addUsage(a.usage, b.usage), cases: a.cases.concat(b.cases) };
}
