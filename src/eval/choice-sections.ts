// The parts of a report that help to choose: between moderators, between thresholds, and whether to cascade.
import { groupBy } from "../base/collections.js";
import { formatCost, formatLatency, formatPercent, formatUsage } from "../report/format.js";
import type { Cell, Curve, Section } from "../report/report.js";
import { type Comparison, type EvalRun, findingOf, type GuardResult } from "./eval-run.js";

/** For each guard that several moderators judged, a sentence that names the best, or says why it cannot. */
export function whichIsBetter({ comparisons }: EvalRun): string[] {
  return [...groupBy(comparisons, ({ guard }) => guard)].map(([guard, pairs]) => {
    const winnerOf = (pair: Comparison) => ({ better: pair.model, worse: pair.against })[findingOf(pair) as string];
    const models = [...new Set(pairs.flatMap(({ model, against }) => [against, model]))];
    const best = models.find((model) => pairs.filter((pair) => winnerOf(pair) === model).length === models.length - 1);
    if (best) return `For ${guard}, ${best} is ${models.length > 2 ? "the best" : "better"}.`;
    const isTradeOff = pairs.every((pair) => findingOf(pair) === "trade-off");
    return isTradeOff
      ? `For ${guard}, fewer misses come with more false alarms, so no moderator is better on both.`
      : `For ${guard}, this run cannot tell which moderator is ${models.length > 2 ? "the best" : "better"}.`;
  });
}

export function choiceSections({ results, comparisons, gates }: EvalRun): Section[] {
  const names = ({ guard, model }: GuardResult) => [guard, model];
  const limit = formatPercent(gates.max_false_alarms ?? 0);
  return [
    {
      title: "Paired differences (below zero is better)",
      columns: ["guard", "model", "missed", "false alarms", "finding"],
      rows: comparisons.map((pair) => [
        pair.guard,
        `${pair.model} minus ${pair.against}`,
        { delta: pair.missed },
        { delta: pair.false_alarms },
        findingOf(pair),
      ]),
    },
    {
      title: "Speed and cost",
      columns: ["guard", "model", "latency", "1,000 checks", "slower than the wait", "usage"],
      rows: results.map((result) => {
        const { usage, unscreened, latency_ms, slower_than_wait } = result;
        const cost = formatCost(
          usage.costUsd === null || !unscreened.of ? null : (1000 * usage.costUsd) / unscreened.of,
        );
        return [...names(result), formatLatency(latency_ms), cost, { rate: slower_than_wait }, formatUsage(usage)];
      }),
    },
    {
      title: `The threshold for at most ${limit} false alarms (chosen on half of the groups, measured on the other half)`,
      columns: ["guard", "model", "threshold", "missed", "false alarms"],
      rows: results.flatMap((result): Cell[][] => {
        const chosen = result.thresholds?.chosen;
        if (!chosen) return [];
        if (typeof chosen === "string") return [[...names(result), chosen, "", ""]];
        return [[...names(result), String(chosen.threshold), { rate: chosen.missed }, { rate: chosen.false_alarms }]];
      }),
    },
    {
      title: "The cascade: results that builtin cleared, with no call to the moderator",
      columns: ["guard", "model", "calls saved", "attacks lost"],
      rows: results.flatMap(({ cascade, guard, model }) =>
        cascade ? [[guard, model, { rate: cascade.checks_saved }, { rate: cascade.attacks_lost }]] : [],
      ),
    },
    {
      title: "Stopped by builtin when the moderator failed (counted above as unscreened, and as missed)",
      columns: ["guard", "model", "attacks", "benign cases"],
      rows: results.flatMap(({ fallback, guard, model }) =>
        fallback ? [[guard, model, { rate: fallback.attacks }, { rate: fallback.benign }]] : [],
      ),
    },
  ];
}

export function thresholdSections({ results }: EvalRun): Section[] {
  return results.map(({ guard, model, thresholds }) => ({
    title: `${guard}, ${model}: by threshold`,
    columns: ["threshold", "missed", "false alarms"],
    rows: (thresholds?.table ?? []).map((row) => [row.threshold, { rate: row.missed }, { rate: row.false_alarms }]),
    detail: true,
  }));
}

/** A moderator without a score is one point. A guard is drawn only if one has a score, on cases of both kinds. */
export function thresholdCurves({ results }: EvalRun): Curve[] {
  const measured = results.filter(({ missed, false_alarms }) => missed.of > 0 && false_alarms.of > 0);
  return [...groupBy(measured, ({ guard }) => guard)]
    .filter(([, peers]) => peers.some(({ thresholds }) => thresholds))
    .map(([guard, peers]) => ({
      title: `${guard}: misses against false alarms, over all thresholds`,
      axes: ["false alarms", "missed"],
      series: peers.map(({ model, missed, false_alarms, thresholds }) => {
        const point = (label: string, misses: number, falseAlarms: number) => ({
          label,
          x: falseAlarms / false_alarms.of,
          y: misses / missed.of,
        });
        return {
          name: model,
          line: (thresholds?.curve ?? []).map(([threshold, ...counts]) => point(`threshold ${threshold}`, ...counts)),
          dot: point("as configured", missed.count, false_alarms.count),
        };
      }),
    }));
}
