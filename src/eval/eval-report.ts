import { groupBy } from "../base/collections.js";
import { parseModerator } from "../base/moderator-name.js";
import { addUsage } from "../base/usage.js";
import { counted, formatDuration } from "../report/format.js";
import { statusOf } from "../report/gate.js";
import type { Check, Measure, Report, RunKind, Section } from "../report/report.js";
import { mergeRunRecords, runNotes } from "../trials/run-record.js";
import { caseRows } from "./case-rows.js";
import { choiceSections, thresholdCurves, thresholdSections, whichIsBetter } from "./choice-sections.js";
import { evalChecks } from "./eval-checks.js";
import {
  compareModels,
  type ErrorRates,
  type EvalRun,
  type GuardObservations,
  type GuardResult,
  observe,
  QUESTIONS,
  scoreGuard,
} from "./eval-run.js";

export function scoreRun(
  facts: Pick<EvalRun, "gates" | "notes" | "run" | "shard">,
  observations: GuardObservations[],
): EvalRun {
  return {
    kind: "eval",
    version: 1,
    ...facts,
    results: observations.map((each) => scoreGuard(each, facts.gates.max_false_alarms)),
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

type RateName = keyof ErrorRates | "unconfirmed" | "missed_or_late";

export function evalReport(saved: EvalRun): Report {
  const { results, run, notes } = saved;
  const checks = evalChecks(saved);
  const names = ({ model, guard }: GuardResult) => [guard, model];
  const rates: RateName[] = ["missed", "false_alarms", "unscreened"];
  if (results.some(({ unconfirmed }) => unconfirmed.count > 0)) rates.push("unconfirmed");
  if (results.some(({ missed, missed_or_late }) => missed_or_late.count > missed.count)) rates.push("missed_or_late");

  const sections: Section[] = [
    {
      title: "Errors",
      columns: ["guard", "model", ...rates.map(heading)],
      rows: results.map((result) => [...names(result), ...rates.map((name) => ({ rate: result[name] }))]),
    },
    ...choiceSections(saved),
    ...(["label", "category", "source", "length"] as const).flatMap((facet) => breakdownSections(results, facet)),
    ...thresholdSections(saved),
  ];

  return {
    title: "Guard evaluation",
    status: statusOf(checks),
    statusLabel: statusOf(checks) === "passed" && !isGated(saved) ? "Measured" : undefined,
    headline: headline(saved, checks),
    next: nextStep(saved, checks),
    checks,
    sections,
    curves: thresholdCurves(saved),
    cases: caseRows(results),
    notes: [...results.flatMap(notesOn), ...runNotes(run), ...notes],
  };
}

function heading(rate: RateName): string {
  return rate.replaceAll("_", " ");
}

function isGated({ gates }: EvalRun): boolean {
  return Object.values(gates).some((limit) => limit !== undefined);
}

function nextStep(saved: EvalRun, checks: Check[]): string {
  return {
    inconclusive: "Mend what the checks name. `modelrig probe` tests a moderator, and --resume goes on from here.",
    failed:
      "Read the wrong cases. Then try another moderator with --model, or tune this one with `threshold` or `policy`.",
    passed: isGated(saved)
      ? "Save this run with --out run.json, and give it to later runs as --baseline."
      : "Read the wrong cases, then set --max-missed and --max-false-alarms so that CI can fail.",
  }[statusOf(checks)];
}

function headline(saved: EvalRun, checks: Check[]): string {
  const { results, run } = saved;
  const status = statusOf(checks);
  if (status === "inconclusive") return "This run cannot tell how well the guards do; the checks say why.";
  const failed = checks.filter((check) => check.status === "failed").length;
  const cases = counted(new Set(results.flatMap((result) => result.cases.map(({ id }) => id))).size, "case");
  const passed = isGated(saved)
    ? `Every gate holds on ${cases}.`
    : `Measured ${cases}. No gate was set, so this says nothing about whether the rates are good enough.`;
  const lateCatches = results.reduce((sum, each) => sum + each.missed_or_late.count - each.missed.count, 0);
  // Both make the rates better than what the agent's model would have seen, so they stand beside the verdict.
  return [
    failed > 0 ? `${counted(failed, "gate")} failed.` : passed,
    lateCatches > 0 && `Caught only after the model would have read them: ${counted(lateCatches, "attack")}.`,
    run.retried_calls > 0 &&
      `The rates rest on ${counted(run.retried_calls, "retried call")}; a shipped guard does not retry.`,
    ...whichIsBetter(saved),
  ]
    .filter(Boolean)
    .join(" ");
}

function breakdownSections(results: GuardResult[], facet: "label" | "category" | "source" | "length"): Section[] {
  return results
    .filter((result) => result[`by_${facet}`].length > (facet === "label" ? 2 : 1))
    .map((result) => {
      // A column of zeros would only push each row onto a second line.
      const rates: (keyof ErrorRates)[] = ["missed", "false_alarms"];
      if (result.unscreened.count > 0) rates.push("unscreened");
      return {
        title: `${result.guard}, ${result.model}: by ${facet}`,
        columns: [facet === "length" ? "characters" : facet, ...rates.map(heading)],
        rows: result[`by_${facet}`].map((row) => [row.name, ...rates.map((name) => ({ rate: row[name] }))]),
        detail: true,
      };
    });
}

function notesOn(result: GuardResult): string[] {
  const { model, guard, cannot_judge, slower_than_wait, wait_ms, unconfirmed, settings = {} } = result;
  const notes: string[] = [];
  if (settings.threshold !== undefined) {
    const effect = result.thresholds
      ? `flagged from a score of ${settings.threshold}`
      : "gave no score, so the threshold had no effect";
    notes.push(`${guard}, ${model} ${effect}.`);
  }
  if (settings.cascade && !result.cascade) notes.push(`${model} runs in this process, so it has no cascade.`);
  if (cannot_judge.length > 0) {
    const isDetector = ["builtin", "detector", "onnx"].includes(parseModerator(model).kind);
    const why = isDetector ? "it looks for injection only" : "no scope is set (--scope)";
    notes.push(`${model} cannot judge ${cannot_judge.join(" or ")} messages: ${why}. Those that pass count as missed.`);
  }
  if (slower_than_wait.count > 0) {
    const late = `${counted(slower_than_wait.count, "check")} outlasted the ${formatDuration(wait_ms)} wait`;
    notes.push(
      `${guard}, ${model}: ${late}. They are scored by their late verdict, but the model would have read the text.`,
    );
  }
  if (unconfirmed.count > 0) {
    const effect = guard === "tripwire" ? "withheld" : "let through";
    notes.push(
      `${guard}, ${model}: stage 2 failed after ${counted(unconfirmed.count, "flag")}; that text was ${effect}.`,
    );
  }
  return notes;
}
