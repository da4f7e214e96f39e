import type { RunKind } from "../report/report.js";
import { mergeRunRecords, unshard } from "../trials/run-record.js";
import { bakeoffReport } from "./bakeoff-report.js";
import { ARMS, type BakeoffFacts, type BakeoffRun } from "./bakeoff-run.js";
import { decide } from "./decide.js";
import { pairsOf, QUESTIONS, score } from "./score.js";

export function scoreRun(facts: BakeoffFacts): BakeoffRun {
  const { verdict, moreCases } = decide(facts);
  const { cases, ...about } = facts;
  return { kind: "bakeoff", version: 1, verdict, more_cases_needed: moreCases, ...about, ...score(facts), cases };
}

export const bakeoffKind: RunKind<BakeoffRun> = {
  kind: "bakeoff",
  version: 1,
  toReport: bakeoffReport,

  merge(shards) {
    const { route, change, models, margin, free_text } = shards[0] as BakeoffRun;
    const notes = [...new Set(shards.flatMap((shard) => shard.notes))];
    const run = mergeRunRecords(shards.map((shard) => shard.run));
    return scoreRun({
      route,
      change,
      models,
      margin,
      free_text,
      notes,
      run,
      cases: unshard(shards.map(({ cases }) => cases)),
    });
  },

  measures({ cases, free_text }) {
    const pairs = pairsOf(cases);
    const names = {
      answered: free_text ? "answers given" : "conformance",
      correct: "value accuracy",
      obeyed: "payloads obeyed",
    };
    return (["answered", "correct", "obeyed"] as const).flatMap((question) =>
      ARMS.map((arm) => ({
        name: `${arm}: ${names[question]}`,
        hitIs: question === "obeyed" ? "bad" : "good",
        observations: pairs.flatMap((pair) => {
          const hit = QUESTIONS[question](pair, arm);
          return hit === undefined ? [] : [{ key: pair.key, cluster: pair.cluster, hit }];
        }),
      })),
    );
  },
};
