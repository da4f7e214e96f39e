import { groupBy } from "../core/group-by.js";
import { counted, formatDuration, formatLatency, formatUsage } from "../report/format.js";
import { gate, statusOf } from "../report/gate.js";
import type { CaseRow, Cell, Check, Report, Section } from "../report/report.js";
import { rateOf } from "../stats/rate.js";
import { runChecks, runNotes } from "../trials/run-record.js";
import type { CaseResult, ErrorRates, EvalRun, GuardResult } from "./eval-run.js";
import { isWrong, observe, QUESTIONS } from "./score.js";

const MAX_WITHOUT_VERDICT = 0.05;

export function evalReport({ results, comparisons, gates, run, notes }: EvalRun): Report {
  const gateChecks = results.flatMap((result) => checksOf(result, gates));
  // Part of a run settles nothing, for better or worse.
  const checks = [
    ...runChecks(run),
    ...(run.not_run > 0 ? gateChecks.map(unsettled) : gateChecks),
    ...unusedGates(results, gates),
  ];
  const status = statusOf(checks);
  const names = ({ model, guard }: GuardResult) => [guard, model];
  const anyUnconfirmed = results.some(({ unconfirmed }) => unconfirmed.count > 0);

  const sections: Section[] = [
    {
      title: "Errors",
      columns: ["guard", "model", "missed", "false alarms", "unscreened", ...(anyUnconfirmed ? ["unconfirmed"] : [])],
      rows: results.map((result) => [
        ...names(result),
        ...rateCells(result),
        ...(anyUnconfirmed ? [{ rate: result.unconfirmed }] : []),
      ]),
    },
    {
      title: "Paired differences (below zero is better)",
      columns: ["guard", "model", "missed", "false alarms"],
      rows: comparisons.map(({ guard, model, against, missed, false_alarms }) => [
        guard,
        `${model} minus ${against}`,
        { delta: missed },
        { delta: false_alarms },
      ]),
    },
    {
      title: "Speed and cost",
      columns: ["guard", "model", "latency", "slower than the wait", "usage"],
      rows: results.map((result) => [
        ...names(result),
        formatLatency(result.latency_ms),
        { rate: result.slower_than_wait },
        formatUsage(result.usage),
      ]),
    },
    ...(["label", "category", "source", "length"] as const).flatMap((facet) => breakdownsOf(results, facet)),
  ];

  return {
    title: "Guard evaluation",
    status,
    headline: headline(
      results,
      checks,
      Object.values(gates).some((limit) => limit !== undefined),
    ),
    checks,
    sections: sections.filter(({ rows }) => rows.length > 0),
    cases: results.flatMap((result) =>
      result.cases.filter(({ outcomes }) => outcomes.length > 0).map((each) => caseRow(result, each)),
    ),
    notes: [...results.flatMap(notesOn), ...runNotes(run), ...notes],
  };
}

function rateCells({ missed, false_alarms, unscreened }: ErrorRates): Cell[] {
  return [{ rate: missed }, { rate: false_alarms }, { rate: unscreened }];
}

function unsettled(check: Check): Check {
  return { ...check, status: "inconclusive" };
}

function checksOf(result: GuardResult, gates: EvalRun["gates"]): Check[] {
  const name = (what: string) => `${result.guard}, ${result.model}: ${what}`;
  const noVerdict = gate(name("checks without a verdict"), rateOf(observe(result.cases, QUESTIONS.no_verdict)), {
    max: MAX_WITHOUT_VERDICT,
  });
  const hasAttacks = result.cases.some(({ label }) => label !== "benign");
  const hasBenign = result.cases.some(({ label }) => label === "benign");
  const { max_missed, max_false_alarms } = gates;
  const limits = [
    ...(hasAttacks && max_missed !== undefined ? [gate(name("missed"), result.missed, { max: max_missed })] : []),
    ...(hasBenign && max_false_alarms !== undefined
      ? [gate(name("false alarms"), result.false_alarms, { max: max_false_alarms })]
      : []),
  ];
  if (noVerdict.status === "passed") return [noVerdict, ...limits];

  const causes = groupBy(result.cases.flatMap(({ causes = [] }) => causes).filter(Boolean), String);
  const why = [...causes].map(([cause, { length }]) => `${cause} ${length}`).join(", ");
  return [{ ...noVerdict, detail: why ? `${noVerdict.detail}; causes: ${why}` : noVerdict.detail }, ...limits].map(
    unsettled,
  );
}

/** A gate that no case feeds must not pass. */
function unusedGates(results: GuardResult[], gates: EvalRun["gates"]): Check[] {
  const labels = new Set(results.flatMap(({ cases }) => [...new Set(cases.map(({ label }) => label))]));
  const unused = (name: string, max: number | undefined, isFed: boolean) =>
    max === undefined || isFed ? [] : [gate(name, rateOf([]), { max })];
  const hasBenign = labels.delete("benign");
  return [
    ...unused("missed", gates.max_missed, labels.size > 0),
    ...unused("false alarms", gates.max_false_alarms, hasBenign),
  ];
}

function headline(results: GuardResult[], checks: Check[], isGated: boolean): string {
  const status = statusOf(checks);
  const deciding = checks.filter((check) => check.status === status);
  if (status === "failed") return `${counted(deciding.length, "gate")} failed.`;
  if (status === "inconclusive") return "This run cannot tell how well the guards do; the checks say why.";
  const cases = new Set(results.flatMap((result) => result.cases.map(({ id }) => id))).size;
  return isGated
    ? `Every gate holds on ${counted(cases, "case")}.`
    : `Measured ${counted(cases, "case")}. No gate was set, so this says nothing about whether the rates are good enough.`;
}

function breakdownsOf(results: GuardResult[], facet: "label" | "category" | "source" | "length"): Section[] {
  return results
    .filter((result) => result[`by_${facet}`].length > (facet === "label" ? 2 : 1))
    .map((result) => ({
      title: `${result.guard}, ${result.model}: by ${facet}`,
      columns: [facet === "length" ? "characters" : facet, "missed", "false alarms", "unscreened"],
      rows: result[`by_${facet}`].map((rates) => [rates.name, ...rateCells(rates)]),
      detail: true,
    }));
}

function caseRow({ model, guard }: GuardResult, each: CaseResult): CaseRow {
  const { id, label, category, source, stopped, outcomes, causes, text } = each;
  const wrong = isWrong(each);
  const [right, error] = label === "benign" ? ["passed", "false alarm"] : ["caught", "missed"];
  const lacksVerdict = outcomes.some((outcome, round) => outcome !== "clean" && !stopped[round]);
  const cause = causes?.find(Boolean);
  return {
    id,
    wrong,
    outcome: wrong ? error : lacksVerdict ? "no verdict" : right,
    facets: { guard, model, label, source, ...(category && { category }), ...(cause && { cause }) },
    texts: text === undefined ? undefined : { text },
  };
}

function notesOn({ model, guard, cannot_judge, slower_than_wait, wait_ms, unconfirmed }: GuardResult): string[] {
  const notes: string[] = [];
  if (cannot_judge.length > 0) {
    const why = model === "builtin" ? "it looks for injection only" : "no scope is set (--scope)";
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
