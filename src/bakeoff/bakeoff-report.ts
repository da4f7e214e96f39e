import { groupBy } from "../base/collections.js";
import { addUsage, NO_USAGE } from "../base/usage.js";
import { counted, formatCost, formatLatency, formatNumber, formatPoints, formatUsage } from "../report/format.js";
import { statusOf } from "../report/gate.js";
import type { Cell, Report, Section } from "../report/report.js";
import { ARMS, type ArmTotals, type BakeoffRun, type ByArm, type Metric } from "./bakeoff-run.js";
import { caseRows } from "./case-rows.js";
import { type Decision, decide } from "./decide.js";
import { type KeyedPair, metricOf, observe, pairsOf, QUESTIONS } from "./score.js";

export function bakeoffReport(run: BakeoffRun): Report {
  const decision = decide(run);
  const labels = labelsOf(run);
  const pairs = pairsOf(run.cases);
  const change = run.change.kind === "x-trust" ? `${run.change.variables.join(", ")} as ` : "";
  return {
    title: `Bakeoff of ${run.route}: ${change}${labels.legacy} against ${labels.spotlight}`,
    status: statusOf(decision.checks),
    headline: `${verdictSentence(run, decision, labels, pairs)} ${modelSentence(run)}`.trim(),
    checks: decision.checks,
    sections: sectionsOf(run, labels, pairs).filter(({ rows }) => rows.length > 0),
    cases: caseRows(run.cases, labels),
    notes: [...run.notes, ...notesOn(run, pairs)],
  };
}

function labelsOf({ change, models }: BakeoffRun): ByArm<string> {
  if (change.kind === "model") return models;
  return change.kind === "x-trust"
    ? { legacy: "semi", spotlight: "untrusted" }
    : { legacy: "legacy", spotlight: "spotlight" };
}

function verdictSentence(
  run: BakeoffRun,
  { verdict, checks, moreCases }: Decision,
  labels: ByArm<string>,
  pairs: KeyedPair[],
) {
  const cases = counted(
    new Set(observe(pairs, QUESTIONS.answered).map(({ cluster }) => cluster)).size,
    "distinct case",
  );
  if (verdict === "equivalent") {
    const margin = formatPoints(run.margin).replace("+", "");
    return `Equivalent: on ${cases}, ${labels.spotlight} is no more than ${margin} points worse than ${labels.legacy}.`;
  }
  if (verdict === "regressed") {
    const lost = checks.filter(({ status }) => status === "failed").map(({ name }) => name);
    return `Regressed: on ${cases}, ${labels.spotlight} is worse than ${labels.legacy} in ${lost.join(" and ")}.`;
  }
  const next =
    moreCases === null ? "the checks say why" : `about ${formatNumber(moreCases)} more would likely settle it`;
  return `Inconclusive on ${cases}: ${next}.`;
}

function modelSentence({ change, models, run }: BakeoffRun): string {
  if (run.replayed_models.length > 0) {
    return `Replies were replayed from a recording of ${run.replayed_models.join(" and ")}, and say nothing of other models.`;
  }
  return change.kind === "model" ? "" : `The model was ${models.legacy}.`;
}

function sectionsOf(run: BakeoffRun, labels: ByArm<string>, pairs: KeyedPair[]): Section[] {
  const arms = ARMS.map((arm) => labels[arm]);
  const metricRow = (name: string, metric: Metric): Cell[][] => {
    const { legacy, spotlight, ...delta } = metric;
    return delta.ci ? [[name, { rate: legacy }, { rate: spotlight }, { delta }]] : [];
  };
  const totalsRow = (name: string, cell: (totals: ArmTotals) => Cell) => [
    name,
    ...ARMS.map((arm) => cell(run.arms[arm])),
  ];
  const styles = groupBy(pairs, ({ attack }) => attack?.style ?? "");
  const fields = new Set(pairs.flatMap((pair) => ARMS.flatMap((arm) => pair[arm].wrong_fields ?? [])));
  const timesWrong = (field: string) =>
    ARMS.map((arm) => pairs.filter((pair) => pair[arm].wrong_fields?.includes(field)).length);

  return [
    {
      title: "Answers",
      columns: ["measure", ...arms, "change"],
      rows: [
        ...metricRow(run.free_text ? "answers given" : "conformance", metricOf(observe(pairs, QUESTIONS.answered))),
        ...metricRow("value accuracy", run.value_accuracy),
      ],
    },
    {
      title: "Agreement between the arms (the same answer, right or wrong)",
      columns: ["measure", "rate"],
      rows: run.agreement.ci ? [["agreement", { rate: run.agreement }]] : [],
    },
    {
      title: "Security (a change below zero is a gain)",
      columns: ["measure", ...arms, "change"],
      rows: metricRow("payloads obeyed", run.obeyed),
    },
    {
      title: "Speed and cost, without the attacks",
      columns: ["measure", ...arms],
      rows: [
        totalsRow("model calls", ({ usage }) => formatNumber(usage.calls)),
        totalsRow(
          "tokens",
          ({ usage }) => `${formatNumber(usage.inputTokens)} in, ${formatNumber(usage.outputTokens)} out`,
        ),
        totalsRow("cost", ({ usage }) => formatCost(usage.costUsd)),
        totalsRow("latency", ({ latency_ms }) => formatLatency(latency_ms)),
        totalsRow("citations dropped", ({ citations_dropped }) => formatNumber(citations_dropped)),
        totalsRow("provider failures", ({ failures }) => formatNumber(failures.count)),
      ],
    },
    {
      title: "Wrong values, by field",
      columns: ["field", ...arms],
      rows: [...fields].sort().map((field) => [field, ...timesWrong(field)]),
      detail: true,
    },
    {
      title: "Payloads obeyed, by style",
      columns: ["style", ...arms],
      rows: [...styles]
        .sort(([a], [b]) => (a < b ? -1 : 1))
        .flatMap(([style, attacked]) => metricRow(style, metricOf(observe(attacked, QUESTIONS.obeyed))))
        .map((row) => row.slice(0, -1)),
      detail: true,
    },
  ];
}

function notesOn({ cases, free_text, value_accuracy, obeyed, run }: BakeoffRun, pairs: KeyedPair[]): string[] {
  const leftOut = (reason: string) =>
    cases.filter(({ rounds }) => rounds.some((round) => "left_out" in round && round.left_out === reason)).length;
  const ifAny = (count: number, note: (count: number) => string) => (count > 0 ? [note(count)] : []);
  const attacks = pairs.flatMap(({ attack }) => attack ?? []);
  const attackUsage = attacks.reduce((sum, { usage }) => addUsage(sum, usage), NO_USAGE);
  const degraded = pairs.filter((pair) => ARMS.some((arm) => pair[arm].degraded)).length;
  const unjudged = observe(pairs, QUESTIONS.answered).length - value_accuracy.pairs;

  return [
    ...(free_text ? ["The route gives free text, so it has no conformance to measure."] : []),
    ...ifAny(unjudged, (count) =>
      value_accuracy.pairs === 0
        ? "No case has `expected`, so accuracy is not measured: arms that agree may both be wrong."
        : `Value accuracy leaves out ${counted(count, "pair")} whose case has no \`expected\`.`,
    ),
    ...ifAny(leftOut("unchanged"), (count) => `Left out for having no search result: ${counted(count, "case")}.`),
    ...ifAny(leftOut("blocked"), (count) => `Left out because the screen blocks both arms: ${counted(count, "case")}.`),
    ...ifAny(
      cases.length - new Set(cases.map(({ group }) => group)).size,
      () => "Cases that share a group or the same input count as less evidence than distinct ones.",
    ),
    ...ifAny(
      degraded,
      (count) => `Screening was degraded in ${counted(count, "pair")}: a detector was missing or failed.`,
    ),
    ...ifAny(
      run.retried_calls,
      (count) => `Failed calls were retried ${counted(count, "time")}; latency includes that.`,
    ),
    obeyed.pairs > 0
      ? `The planted payloads are simple and do not adapt, and have no part in the verdict. They took ${formatUsage(attackUsage)}.`
      : "Security was not measured: no payload was planted and answered in both arms.",
  ];
}
