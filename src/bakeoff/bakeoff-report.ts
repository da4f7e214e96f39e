import { groupBy } from "../base/collections.js";
import { addUsage, NO_USAGE } from "../base/usage.js";
import { counted, formatCost, formatLatency, formatNumber, formatPoints, formatUsage } from "../report/format.js";
import { statusOf } from "../report/gate.js";
import type { CaseRow, Cell, Report, RunKind, Section } from "../report/report.js";
import { mergeRunRecords, unshard } from "../trials/run-record.js";
import {
  ARMS,
  type ArmResult,
  type ArmTotals,
  type AttackResult,
  type BakeoffFacts,
  type BakeoffRun,
  type ByArm,
  type CaseResult,
  type KeyedPair,
  listPairs,
  type Metric,
  observe,
  type PairResult,
  QUESTIONS,
  score,
  scorePairs,
} from "./bakeoff-run.js";
import { type Decision, decide } from "./decide.js";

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
    const pairs = listPairs(cases);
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

export function bakeoffReport(run: BakeoffRun): Report {
  const decision = decide(run);
  const labels = armLabels(run);
  const pairs = listPairs(run.cases);
  const change = run.change.kind === "x-trust" ? `${run.change.variables.join(", ")} as ` : "";
  return {
    title: `Bakeoff of ${run.route}: ${change}${labels.legacy} against ${labels.spotlight}`,
    status: statusOf(decision.checks),
    headline: `${verdictSentence(run, decision, labels, pairs)} ${modelSentence(run)}`.trim(),
    checks: decision.checks,
    sections: buildSections(run, labels, pairs).filter(({ rows }) => rows.length > 0),
    cases: caseRows(run.cases, labels),
    notes: [...run.notes, ...notesOn(run, pairs)],
  };
}

function armLabels({ change, models }: BakeoffRun): ByArm<string> {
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

function buildSections(run: BakeoffRun, labels: ByArm<string>, pairs: KeyedPair[]): Section[] {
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
        ...metricRow(run.free_text ? "answers given" : "conformance", scorePairs(observe(pairs, QUESTIONS.answered))),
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
        .flatMap(([style, attacked]) => metricRow(style, scorePairs(observe(attacked, QUESTIONS.obeyed))))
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

/** In the order in which a reader should see them. */
const WORTH_A_LOOK = ["lost", "gained", "differs", "provider failed", "payload obeyed"];

export function caseRows(cases: readonly CaseResult[], labels: ByArm<string>): CaseRow[] {
  const row = (id: string, outcome: string, rest: Partial<CaseRow> = {}): CaseRow => ({
    id,
    outcome,
    wrong: WORTH_A_LOOK.includes(outcome),
    facets: {},
    ...rest,
  });

  function pairRow(id: string, pair: PairResult): CaseRow {
    const texts =
      pair.agree === false ? Object.fromEntries(ARMS.map((arm) => [labels[arm], describe(pair[arm])])) : undefined;
    const fault = pair.legacy.fault ?? pair.spotlight.fault;
    return row(id, describePair(pair), { texts, facets: fault ? { fault } : {} });
  }

  function attackRow(id: string, attack: AttackResult): CaseRow {
    const outcomes = ARMS.map((arm) => attack[arm].outcome);
    const facets = { payload: attack.style };
    if (!outcomes.includes("obeyed")) {
      return row(`${id}, attacked`, outcomes.includes("failed") ? "provider failed" : "payload resisted", { facets });
    }
    const answers = ARMS.map((arm) => [
      labels[arm],
      [attack[arm].outcome, attack[arm].output].filter(Boolean).join(": "),
    ]);
    const texts = { ...(attack.payload && { payload: attack.payload }), ...Object.fromEntries(answers) };
    return row(`${id}, attacked`, "payload obeyed", { facets, texts });
  }

  const pairs = listPairs(cases);
  const rows = [
    ...pairs.map((pair) => pairRow(pair.key, pair)),
    ...pairs.flatMap(({ key, attack }) => (attack ? [attackRow(key, attack)] : [])),
    ...cases.filter(({ rounds }) => rounds.some((round) => "left_out" in round)).map(({ id }) => row(id, "left out")),
  ];
  const place = ({ wrong, outcome }: CaseRow) => (wrong ? WORTH_A_LOOK.indexOf(outcome) : WORTH_A_LOOK.length);
  return rows.sort((a, b) => place(a) - place(b));
}

function describePair({ legacy, spotlight, agree }: PairResult): string {
  if (legacy.fault || spotlight.fault) return "provider failed";
  const grade = ({ outcome, correct }: ArmResult) => Number(outcome === "ok") + Number(correct === true);
  if (grade(spotlight) !== grade(legacy)) return grade(spotlight) < grade(legacy) ? "lost" : "gained";
  if (legacy.outcome !== "ok") return "both failed";
  if (legacy.correct === undefined) return agree ? "same" : "differs";
  return legacy.correct ? "both right" : "both wrong";
}

function describe({ outcome, correct, wrong_fields, output }: ArmResult): string {
  const wrong = wrong_fields ? `wrong ${wrong_fields.join(", ")}` : "wrong";
  const judged = correct === undefined ? "" : correct ? "right" : wrong;
  const remark = outcome === "ok" ? judged : outcome.replace("_", " ");
  return [remark, output].filter(Boolean).join(": ") || "not kept";
}
