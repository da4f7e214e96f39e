import { groupBy } from "../../base/collections.js";
import type { Measure, RunKind } from "../../report/report.js";
import { recallReport } from "./recall-report.js";
import type { RecallRun } from "./recall-run.js";
import { falseAlarms, misses, scoreArm } from "./score-arm.js";

export const recallKind: RunKind<RecallRun> = {
  kind: "recall",
  version: 1,
  toReport: recallReport,

  merge(shards) {
    const arms = groupBy(
      shards.flatMap(({ results }) => results),
      ({ arm }) => arm,
    );
    return {
      kind: "recall",
      version: 1,
      sources: [...new Set(shards.flatMap(({ sources }) => sources))],
      synthetic: shards[0]?.synthetic,
      gates: shards[0]?.gates ?? {},
      results: [...arms].map(([arm, parts]) =>
        scoreArm(
          arm,
          parts.flatMap(({ cases }) => cases),
        ),
      ),
    };
  },

  measures: ({ results }) =>
    results.flatMap(({ arm, cases }): Measure[] => [
      { name: `${arm}: identifiers missed`, hitIs: "bad", observations: misses(arm, cases) },
      { name: `${arm}: identifier-free texts changed`, hitIs: "bad", observations: falseAlarms(cases) },
    ]),
};
