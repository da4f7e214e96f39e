import { ModelrigError } from "../base/errors.js";
import { GUARD_NAMES } from "../guard/guard.js";
import { anytimeInterval, RATES } from "../stats/anytime.js";
import { addToCluster, type Cluster } from "../stats/rate.js";
import type { GuardCase } from "../trials/read-dataset.js";
import { largestGroup, type SettledGate, type Settling } from "../trials/settling.js";
import { type EvalRun, MAX_WITHOUT_VERDICT, observe, QUESTIONS } from "./eval-run.js";
import type { GuardEvalOptions } from "./guard-experiment.js";

/** Stops an eval once, for every moderator, each gate's interval lies wholly on one side of its limit. */
export function settleGates(
  cases: readonly GuardCase[],
  { maxMissed, maxFalseAlarms, repeat = 1 }: GuardEvalOptions,
): Settling<GuardCase, EvalRun> {
  if (maxMissed === undefined && maxFalseAlarms === undefined) {
    throw new ModelrigError("eval/no-gate", "--until-settled needs a gate. Give --max-missed or --max-false-alarms.");
  }
  const attacks = cases.filter(({ label }) => label !== "benign");
  const limits = [
    { rate: "missed", max: maxMissed, among: attacks },
    { rate: "missed_or_late", max: maxMissed, among: attacks },
    { rate: "false_alarms", max: maxFalseAlarms, among: cases.filter(({ label }) => label === "benign") },
    { rate: "no_verdict", max: MAX_WITHOUT_VERDICT, among: cases },
  ] as const;
  // The gates come from all the cases, so that one whose cases have not come up yet keeps the run going.
  const gates = GUARD_NAMES.flatMap((guard) =>
    limits.flatMap(({ rate, max, among }) => {
      const largest = repeat * largestGroup(among.filter((each) => each.guard === guard));
      return max === undefined || largest === 0 ? [] : [{ guard, rate, max, largest }];
    }),
  );

  return {
    groupOf: ({ group }) => group,
    settle({ results }) {
      const settled: SettledGate[] = [];
      for (const { guard, rate, max, largest } of gates) {
        const measured = results.filter((result) => result.guard === guard);
        if (measured.length === 0) return undefined;
        for (const result of measured) {
          const clusters = new Map<string, Cluster>();
          for (const { hit, cluster } of observe(result.cases, QUESTIONS[rate])) {
            addToCluster(clusters, cluster, Number(hit));
          }
          const ci = anytimeInterval([...clusters.values()], largest, RATES);
          if (ci[0] <= max && max < ci[1]) return undefined;
          const isRepeat = rate === "missed_or_late" && result[rate].count === result.missed.count;
          if (!isRepeat) settled.push({ name: `${guard}, ${result.model}: ${rate.replaceAll("_", " ")}`, ci });
        }
      }
      return settled;
    },
  };
}
