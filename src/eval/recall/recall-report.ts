import { groupBy } from "../../base/collections.js";
import { IDENTIFIER_CLASSES, type IdentifierClass } from "../../detect/pii/classes.js";
import { counted, formatRate } from "../../report/format.js";
import { gate, statusOf } from "../../report/gate.js";
import type { CaseRow, Check, Measure, Report, RunKind, Section } from "../../report/report.js";
import {
  type ArmResult,
  falseAlarms,
  findsNames,
  isExpected,
  misses,
  type RecallRun,
  recallOf,
  scoreArm,
} from "./recall-run.js";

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
          { arm, finds_names: parts.every(({ finds_names }) => finds_names) },
          parts.flatMap(({ cases }) => cases),
        ),
      ),
    };
  },

  measures: ({ results }) =>
    results.flatMap(({ arm, finds_names, cases }): Measure[] => [
      { name: `${arm}: identifiers missed`, hitIs: "bad", observations: misses({ arm, finds_names }, cases) },
      { name: `${arm}: identifier-free texts changed`, hitIs: "bad", observations: falseAlarms(cases) },
    ]),
};

function recallReport(run: RecallRun): Report {
  const judged = run.results.reduce((_, later) => later);
  const checks = checksOn(judged, run.gates);
  const scope = findsNames(judged) ? "deterministic classes, names and addresses" : "deterministic classes";
  const source = run.synthetic ? `synthetic PHI (seed ${run.synthetic.seed})` : run.sources.join(", ");
  return {
    title: "PII/PHI recall",
    status: statusOf(checks),
    statusLabel: checks.length === 0 ? "Measured" : undefined,
    headline: `Recall over the ${scope} is ${formatRate(judged.recall)}, measured on ${source}.`,
    next: run.synthetic
      ? "Measure on labelled texts of your own, since real documents differ from generated ones."
      : "Read the missed identifiers. Pass those that your application knows as `known`, or add a sidecar.",
    checks,
    sections: [summary(run), coverage(run), falseHits(run)],
    cases: run.results.flatMap(caseRows),
    notes: notesOn(run, judged),
  };
}

function checksOn({ missed, false_alarms }: ArmResult, { max_missed, max_false_alarms }: RecallRun["gates"]): Check[] {
  return [
    ...(max_missed === undefined ? [] : [gate("identifiers missed", missed, { max: max_missed })]),
    ...(max_false_alarms === undefined
      ? []
      : [gate("identifier-free texts changed", false_alarms, { max: max_false_alarms })]),
  ];
}

function summary({ results }: RecallRun): Section {
  const row = (name: string, rateFor: (result: ArmResult) => ArmResult["recall"]) => [
    name,
    ...results.map((result) => ({ rate: rateFor(result) })),
  ];
  return {
    title: "Summary",
    columns: ["measure", ...results.map(({ arm }) => arm)],
    rows: [
      row("recall, deterministic classes", ({ cases }) =>
        recallOf(cases, (type) => isExpected({ arm: "in-process" }, type)),
      ),
      row("recall, names", ({ cases }) => recallOf(cases, (type) => type === "name")),
      row("recall, addresses and places", ({ cases }) => recallOf(cases, (type) => type === "address")),
      row("recall, every labelled span", ({ cases }) => recallOf(cases, () => true)),
      row("identifier-free texts changed", ({ false_alarms }) => false_alarms),
    ],
  };
}

function coverage({ results }: RecallRun): Section {
  return {
    title: "Coverage of the 18 Safe Harbor classes",
    columns: ["class", "found by", ...results.map(({ arm }) => `recall, ${arm}`)],
    rows: IDENTIFIER_CLASSES.map((identifierClass, index) => [
      `${identifierClass.letter} ${identifierClass.name}`,
      describeFinder(identifierClass),
      ...results.flatMap(({ classes }) => classes.slice(index, index + 1).map(({ recall }) => ({ rate: recall }))),
    ]),
  };
}

function describeFinder({ detectors }: IdentifierClass): string {
  if (detectors.includes("name") || detectors.includes("address")) return "labels and tagger";
  return detectors.length > 0 ? "deterministic" : "out of scope";
}

function falseHits({ results }: RecallRun): Section {
  const rows = IDENTIFIER_CLASSES.flatMap(({ letter, name }, index) => {
    const rates = results.flatMap(({ classes }) => classes[index]?.false_hits ?? []);
    return rates.some(({ count }) => count > 0) ? [[`${letter} ${name}`, ...rates.map((rate) => ({ rate }))]] : [];
  });
  const none = results.flatMap(({ classes: [first] }) => (first ? { rate: first.false_hits } : []));
  return {
    title: "Texts with a false hit, by class",
    columns: ["class", ...results.map(({ arm }) => arm)],
    rows: rows.length > 0 ? rows : [["any", ...none]],
  };
}

function caseRows({ arm, finds_names, cases }: ArmResult): CaseRow[] {
  return cases.map(({ id, spans, false_hits }) => {
    const missed = spans
      .filter(({ type, masked }) => !masked && isExpected({ arm, finds_names }, type))
      .map(({ type }) => type);
    const types = [...new Set(missed.length > 0 ? missed : false_hits)].sort().join(", ");
    const right = spans.length === 0 ? "unchanged" : spans.every(({ masked }) => masked) ? "masked" : "not covered";
    const outcome = missed.length > 0 ? "missed" : false_hits.length > 0 ? "false hit" : right;
    return { id, wrong: types !== "", outcome, facets: { arm, ...(types ? { types } : {}) } };
  });
}

function notesOn({ synthetic }: RecallRun, judged: ArmResult): string[] {
  const unknown = recallOf(judged.cases, (type) => type === "unknown").of;
  return [
    "A span counts only if none of its letters or digits is left unmasked. A false hit is a mask that touches no labelled span.",
    !findsNames(judged) && "This run did not look for names and addresses, so they are outside the gated rate.",
    unknown > 0 &&
      `${counted(unknown, "span")} of an unknown type count among the deterministic classes, but in no row of the table. docs/phi.md lists the types.`,
    synthetic &&
      "The generator and the detectors have the same author, and texts of one format count as one cluster. Measure your own labelled text too.",
    "Measured coverage, not a compliance guarantee.",
  ].filter((note) => typeof note === "string");
}
