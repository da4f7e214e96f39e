import { groupBy, sortedBy } from "../base/collections.js";
import { sumUsage } from "../base/usage.js";
import { counted, formatCost, formatLatency, formatNumber, formatPoints, formatUsage } from "../report/format.js";
import { statusOf } from "../report/gate.js";
import type { Cell, Report, RunKind, Section } from "../report/report.js";
import { mergeRunRecords, unshard } from "../trials/run-record.js";
import {
  ARMS,
  type ArmTotals,
  type BakeoffFacts,
  type BakeoffRun,
  type ByArm,
  type KeyedPair,
  listPairs,
  type Metric,
  observe,
  QUESTIONS,
  score,
  scorePairs,
} from "./bakeoff-run.js";
import { caseRows } from "./case-rows.js";
import { type Decision, decide } from "./decide.js";
import type { Field, FieldRole } from "./score-fields.js";

export function scoreRun(facts: BakeoffFacts): BakeoffRun {
  const { verdict, moreCases, ...decision } = decide(facts);
  const { cases, ...about } = facts;
  const fields = decision.fields.map(({ name, role, observed }) => ({ field: name, role, ...scorePairs(observed) }));
  return {
    kind: "bakeoff",
    version: 1,
    verdict,
    more_cases_needed: moreCases,
    ...about,
    ...score(facts),
    fields,
    cases,
  };
}

export const bakeoffKind: RunKind<BakeoffRun> = {
  kind: "bakeoff",
  version: 1,
  toReport: bakeoffReport,

  merge(shards) {
    const { route, change, models, margin, free_text, named_fields, stand_in } = shards[0] as BakeoffRun;
    const notes = [...new Set(shards.flatMap((shard) => shard.notes))];
    const run = mergeRunRecords(shards.map((shard) => shard.run));
    return scoreRun({
      route,
      change,
      models,
      margin,
      free_text,
      named_fields,
      stand_in,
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

function bakeoffReport(run: BakeoffRun): Report {
  const decision = decide(run);
  const labels = armLabels(run);
  const pairs = listPairs(run.cases);
  const change = run.change.kind === "x-trust" ? `${run.change.variables.join(", ")} as ` : "";
  const arms =
    run.change.kind === "version"
      ? `against ${run.change.against}`
      : `${change}${labels.legacy} against ${labels.spotlight}`;
  return {
    title: `Bakeoff of ${run.route}: ${arms}`,
    status: statusOf(decision.checks),
    headline: `${verdictSentence(run, decision, labels, pairs)} ${modelSentence(run)}`.trim(),
    next: nextStep(run, decision),
    checks: decision.checks,
    sections: buildSections(run, labels, pairs, decision.fields),
    cases: caseRows(run, decision.fields, labels),
    notes: [...run.notes, ...notesOn(run, pairs)],
  };
}

function armLabels({ change, models }: BakeoffRun): ByArm<string> {
  if (change.kind === "model") return models;
  if (change.kind === "version") return { legacy: "old", spotlight: "new" };
  return change.kind === "x-trust"
    ? { legacy: "semi", spotlight: "untrusted" }
    : { legacy: "legacy", spotlight: "spotlight" };
}

function verdictSentence(
  run: BakeoffRun,
  { verdict, checks, comparisons, fields }: Decision,
  labels: ByArm<string>,
  pairs: KeyedPair[],
) {
  const cases = counted(
    new Set(observe(pairs, QUESTIONS.answered).map(({ cluster }) => cluster)).size,
    "distinct case",
  );
  const [before, after] = ARMS.map((arm) =>
    run.change.kind === "version" ? `the ${labels[arm]} version` : labels[arm],
  );
  const named = (items: { name: string }[]) => items.map(({ name }) => name).join(", ");
  if (verdict === "equivalent") {
    const varying = named(fields.filter(({ role, present }) => role === "varies" && present.length > 0));
    const margin = formatPoints(run.margin).replace("+", "");
    const sparse = named(comparisons.filter(({ isSparse }) => isSparse));
    return [
      `Equivalent: on ${cases}, ${after} is no more than ${margin} points worse than ${before}.`,
      varying && `Not judged, as it varies by itself: ${varying}.`,
      sparse && `Measured on too few cases to be judged by itself: ${sparse}.`,
    ]
      .filter(Boolean)
      .join(" ");
  }
  const open = named(checks.filter(({ status }) => status === (verdict === "regressed" ? "failed" : "inconclusive")));
  if (verdict === "inconclusive") return `Inconclusive: ${cases} did not settle ${open}.`;
  return `Regressed: on ${cases}, ${after} falls short of ${before} in ${open}.`;
}

function nextStep({ change, stand_in }: BakeoffRun, { verdict, moreCases, checks, fields }: Decision): string {
  if (verdict === "regressed") {
    const hasChanged = checks.some(
      ({ name, status }) => status === "failed" && fields.some((each) => each.name === name),
    );
    const ifMeant = hasChanged ? " If the new answers are the right ones, give those cases `expected`." : "";
    return `Do not switch. Read the cases that were lost or changed.${ifMeant}`;
  }
  if (verdict === "inconclusive") {
    const remedy = moreCases ? `Add about ${counted(moreCases, "case")}` : "Do what the open checks say";
    return `Do not switch yet. ${remedy}, and run it again.`;
  }
  if (stand_in) return "This speaks only for the model that answered. Before you switch, run it with the route's own.";
  if (change.kind === "spotlight") return "You can switch: set `grounding.assembly: spotlight`.";
  if (change.kind === "x-trust") return `You can switch: mark ${change.variables.join(", ")} \`x-trust: untrusted\`.`;
  return change.kind === "model"
    ? `You can switch: make ${change.model} the route's first candidate.`
    : "You can switch to the new version.";
}

function modelSentence({ change, models, run }: BakeoffRun): string {
  if (run.replayed_models.length > 0) {
    return `Replies were replayed from a recording of ${run.replayed_models.join(" and ")}, and say nothing of other models.`;
  }
  if (change.kind === "model") return "";
  return `The model was ${[...new Set(Object.values(models))].join(", and then ")}.`;
}

const ROLES: Record<FieldRole, string> = {
  value: "yes",
  tool: "yes",
  prose: "prose: cannot fail",
  varies: "no: it varies",
  "not named": "no: not named",
};

function buildSections(run: BakeoffRun, labels: ByArm<string>, pairs: KeyedPair[], compared: Field[]): Section[] {
  const arms = ARMS.map((arm) => labels[arm]);
  const metricRow = (name: string, metric: Metric, limit?: number): Cell[][] => {
    const { legacy, spotlight, ...delta } = metric;
    return delta.ci ? [[name, { rate: legacy }, { rate: spotlight }, { delta, limit }]] : [];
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
      title: `Answers (the margin is ${formatPoints(-run.margin)} points)`,
      columns: ["measure", ...arms, "change"],
      rows: [
        ...metricRow(
          run.free_text ? "answers given" : "conformance",
          scorePairs(observe(pairs, QUESTIONS.answered)),
          -run.margin,
        ),
        ...metricRow("value accuracy", run.value_accuracy, -run.margin),
      ],
    },
    {
      title: `Fields: how often a second answer matches the first of ${labels.legacy}`,
      columns: ["field", `${labels.legacy} again`, labels.spotlight, "change", "decides"],
      rows: compared.flatMap(({ name, role, observed }) =>
        metricRow(name, scorePairs(observed), -run.margin).map((row) => [...row, ROLES[role]]),
      ),
    },
    {
      title: "Agreement between the arms (the same answer, right or wrong)",
      columns: ["measure", "rate"],
      rows: run.agreement.ci && compared.length === 0 ? [["agreement", { rate: run.agreement }]] : [],
    },
    {
      title: "Security (a change below zero is a gain)",
      columns: ["measure", ...arms, "change"],
      rows: metricRow("payloads obeyed", run.obeyed),
    },
    {
      title: "Speed and cost of one answer for each case",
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
      rows: sortedBy(styles, ([style]) => style)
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
  const attackUsage = sumUsage(attacks.map(({ usage }) => usage));
  const controlUsage = sumUsage(pairs.flatMap(({ control }) => control ?? []));
  const degraded = pairs.filter((pair) => ARMS.some((arm) => pair[arm].degraded)).length;
  const unjudged = observe(pairs, QUESTIONS.answered).length - value_accuracy.pairs;

  return [
    ...(free_text ? ["The route gives free text, so it has no conformance to measure."] : []),
    ...ifAny(unjudged, (count) =>
      value_accuracy.pairs === 0
        ? "No case has `expected`, so accuracy is not measured: arms that agree may both be wrong."
        : `Value accuracy leaves out ${counted(count, "pair")} whose case has no \`expected\`.`,
    ),
    ...ifAny(
      controlUsage.calls,
      () =>
        `The old arm answered twice, to show how much it varies. The second answers took ${formatUsage(controlUsage)}.`,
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
