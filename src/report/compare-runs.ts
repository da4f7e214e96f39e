import { groupBy } from "../base/collections.js";
import { type PairedDelta, pairedDelta } from "../stats/paired-delta.js";
import { type Rate, rateOf } from "../stats/rate.js";
import { counted, formatDelta, formatNumber } from "./format.js";
import { statusOf } from "./gate.js";
import type { Check, LoadedRun, Measure, Report, RunKind, SavedRun, Section, Status } from "./report.js";

/** One measure, over the results that both runs have. */
export interface Difference {
  measure: string;
  baseline: Rate;
  current: Rate;
  /** Current minus baseline. */
  change: PairedDelta;
  /** `worse` or `better` when the 95% interval excludes zero. */
  finding: "worse" | "better" | "unclear";
  /** The keys of the results that went the wrong way. */
  worse: string[];
}

export interface Comparison {
  differences: Difference[];
  /** The results of each measure that only one run has, which no difference counts. */
  unmatched: { measure: string; baseline: number; current: number }[];
}

/** Pairs each observation with the baseline's of the same measure and key. */
export function compareRuns(baseline: readonly Measure[], current: readonly Measure[]): Comparison {
  const earlierByName = new Map(baseline.map((measure) => [measure.name, measure.observations]));
  const comparison: Comparison = { differences: [], unmatched: [] };
  for (const measure of current) {
    const earlier = earlierByName.get(measure.name) ?? [];
    earlierByName.delete(measure.name);
    const pairs = pairUp(earlier, measure.observations);
    if (pairs.length > 0) comparison.differences.push(compareMeasure(measure, pairs));
    const left = { baseline: earlier.length - pairs.length, current: measure.observations.length - pairs.length };
    if (left.baseline + left.current > 0) comparison.unmatched.push({ measure: measure.name, ...left });
  }
  for (const [measure, { length }] of earlierByName) {
    if (length > 0) comparison.unmatched.push({ measure, baseline: length, current: 0 });
  }
  return comparison;
}

/** Observations that share a key are paired in order, so none is counted twice. */
function pairUp(earlier: Measure["observations"], later: Measure["observations"]) {
  const waiting = groupBy(earlier.toReversed(), ({ key }) => key);
  return later.flatMap(({ key, cluster, hit }) => {
    const match = waiting.get(key)?.pop();
    return match ? [{ key, cluster, before: match.hit, after: hit }] : [];
  });
}

function compareMeasure({ name, hitIs }: Measure, pairs: ReturnType<typeof pairUp>): Difference {
  const change = pairedDelta(pairs);
  const [low, high] = change.ci ?? [0, 0];
  const hitIsBad = hitIs === "bad";
  const moved = low > 0 || high < 0;
  return {
    measure: name,
    baseline: rateOf(pairs.map(({ before, cluster }) => ({ hit: before, cluster }))),
    current: rateOf(pairs.map(({ after, cluster }) => ({ hit: after, cluster }))),
    change,
    finding: moved ? (low > 0 === hitIsBad ? "worse" : "better") : "unclear",
    worse: pairs.filter(({ before, after }) => before !== after && after === hitIsBad).map(({ key }) => key),
  };
}

const FINDINGS: Record<Difference["finding"], string> = { worse: "worse", better: "better", unclear: "within noise" };

/** A run's report, and its comparison with the baseline if there is one. */
export function reportOn<Run extends SavedRun>(kind: RunKind<Run>, run: Run, baseline: LoadedRun | undefined) {
  const own = kind.toReport(run);
  const report = run.shard ? { ...own, title: `${own.title}, shard ${run.shard.index}/${run.shard.count}` } : own;
  if (baseline === undefined) return { report };
  const comparison = compareRuns(baseline.kind.measures(baseline.run), kind.measures(run));
  return { report: withBaseline(report, comparison, baseline.kind.toReport(baseline.run).status), comparison };
}

/** Adds the comparison's check, tables and notes to a report. It can make the status worse, never better. */
export function withBaseline(report: Report, comparison: Comparison, baselineStatus: Status): Report {
  const check = regressionCheck(comparison, baselineStatus);
  const lead = {
    passed: "",
    failed: "Worse than the baseline. ",
    inconclusive: "The baseline comparison is inconclusive. ",
  }[check.status];
  return {
    ...report,
    status: statusOf([report, check]),
    statusLabel: check.status === "passed" ? report.statusLabel : undefined,
    headline: lead + report.headline,
    next: check.status === "passed" ? report.next : undefined,
    checks: [...report.checks, check],
    sections: [
      ...report.sections.filter(({ detail }) => !detail),
      ...sections(comparison),
      ...report.sections.filter(({ detail }) => detail),
    ],
    notes: [
      ...report.notes,
      "The baseline comparison counts only the results that both runs have. A change within noise is not shown to be zero: its interval says how large it could be.",
    ],
  };
}

function regressionCheck({ differences, unmatched }: Comparison, baselineStatus: Status): Check {
  const name = "No regression from the baseline";
  if (differences.length === 0) {
    return { name, status: "inconclusive", detail: "the two runs have no measure with a case in common" };
  }
  const alone = (side: "baseline" | "current") => formatNumber(unmatched.reduce((sum, each) => sum + each[side], 0));
  const leftOut =
    unmatched.length > 0
      ? `; unmatched results left out: ${alone("baseline")} of the baseline's, ${alone("current")} of this run's`
      : "";
  const regressions = differences.filter(({ finding }) => finding === "worse");
  if (regressions.length > 0) {
    const changes = regressions.map(({ measure, change }) => `${measure} ${formatDelta(change)}`);
    return { name, status: "failed", detail: changes.join("; ") + leftOut };
  }
  const detail = `nothing is significantly worse in ${counted(differences.length, "measure")}${leftOut}`;
  if (baselineStatus !== "inconclusive") return { name, status: "passed", detail };
  // A baseline that was saved during an outage missed every case, so any run would look better than it.
  return {
    name,
    status: "inconclusive",
    detail: `${detail}; but the baseline was itself inconclusive, so save a new one`,
  };
}

function sections({ differences, unmatched }: Comparison): Section[] {
  return [
    {
      title: "Against the baseline",
      columns: ["measure", "baseline", "this run", "change", "finding"],
      rows: differences.map(({ measure, baseline, current, change, finding }) => [
        measure,
        { rate: baseline },
        { rate: current },
        { delta: change },
        change.gained + change.lost === 0 ? "identical" : FINDINGS[finding],
      ]),
    },
    {
      title: "Cases that got worse",
      columns: ["case", "measure"],
      rows: differences.flatMap(({ measure, worse }) => worse.map((key) => [key, measure])),
      detail: true,
    },
    {
      title: "Results that only one run has",
      columns: ["measure", "only in the baseline", "only in this run"],
      rows: unmatched.map(({ measure, baseline, current }) => [measure, baseline, current]),
      detail: true,
    },
  ];
}
