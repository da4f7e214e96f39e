import { counted, formatDelta, formatNumber, formatPercent, formatPoints, formatTally } from "../report/format.js";
import { statusOf } from "../report/gate.js";
import type { Check, Status } from "../report/report.js";
import { anytimeInterval, DIFFERENCES } from "../stats/anytime.js";
import { casesNeeded, highestAmong, type Pair, pairedDelta, tallyPairs } from "../stats/paired-delta.js";
import type { Rate } from "../stats/rate.js";
import { runChecks } from "../trials/run-record.js";
import type { SettledGate } from "../trials/settling.js";
import {
  ARMS,
  type BakeoffFacts,
  type Conclusion,
  type KeyedPair,
  observe,
  QUESTIONS,
  scorePairs,
} from "./bakeoff-run.js";
import { comparedPairs, decides, type Field, isMostly, listFields } from "./score-fields.js";

const MAX_FAILED = 0.05;
const CONCLUSIONS: Record<Status, Conclusion> = {
  passed: "equivalent",
  failed: "regressed",
  inconclusive: "inconclusive",
};

interface Comparison extends Check {
  observed: readonly Pair[];
  /** The further cases that would likely settle it. Absent when more would not. */
  moreCases?: number;
  /** A loss that is within the margin, yet clearly more than none. */
  isLoss?: boolean;
  /** It covers too few cases to pass by itself, and passed as a share of all of them. */
  isSparse?: boolean;
}

export interface Decision {
  verdict: Conclusion;
  checks: Check[];
  moreCases: number | null;
  comparisons: Comparison[];
  fields: Field[];
}

export function decide(facts: BakeoffFacts): Decision {
  const { margin, free_text, run, named_fields } = facts;
  const pairs = comparedPairs(facts);
  const answered = observe(pairs, QUESTIONS.answered);
  const correct = observe(pairs, QUESTIONS.correct);
  const fields = listFields(pairs, named_fields);
  const hasControl = pairs.every((pair) => pair.control || !(pair.fields || pair.calls));

  const comparisons = [
    compare(free_text ? "answers given" : "conformance", answered, margin),
    ...(correct.length > 0 ? [compare("value accuracy", correct, margin)] : []),
    ...fields.flatMap((field) => compareField(field, margin, fields.length, hasControl)),
  ].map((each) => (2 * each.observed.length < answered.length ? amongAllCases(each, answered, margin) : each));
  comparisons.push(...uncompared(pairs, fields, named_fields));

  const isEquivalent = statusOf(comparisons) === "passed";
  const doubts = [...runChecks(run), ...failures(pairs, isEquivalent ? comparisons : [], margin)];
  const checks = comparisons.map(({ name, status, detail, isLoss }): Check => {
    // An incomplete run can neither pass nor fail.
    if (statusOf(doubts) !== "passed") return { name, status: "inconclusive", detail };
    return { name, status: isLoss && !isEquivalent ? "failed" : status, detail };
  });

  const verdict = CONCLUSIONS[statusOf(checks)];
  const needs = comparisons.filter(({ status }) => status !== "passed").map(({ moreCases }) => moreCases ?? 0);
  const casesWouldHelp = verdict === "inconclusive" && statusOf(doubts) === "passed" && !needs.includes(0);
  const moreCases = casesWouldHelp ? Math.max(...needs) : null;
  return { verdict, checks: [...checks, ...doubts], moreCases, comparisons, fields };
}

/** With `ways` comparisons that could each fail the run by chance, a failure needs more evidence. */
function compare(name: string, observed: readonly Pair[], margin: number, ways = 1): Comparison {
  const found = (status: Status, detail: string, rest = {}) => ({ name, observed, status, detail, ...rest });
  const metric = scorePairs(observed);
  if (metric.ci === null) return found("inconclusive", "no case gave a result in both arms");
  const failsMost = ({ count, of }: Rate) => count < of / 2;
  if (ARMS.every((arm) => failsMost(metric[arm]))) {
    const [before, after] = ARMS.map((arm) => formatPercent(metric[arm].count / metric[arm].of));
    const detail = `both arms fail most cases (${before} and ${after} pass), which proves nothing; mend the route or the cases`;
    return found("inconclusive", detail);
  }

  const isLoss = highestAmong(observed, ways) < 0;
  const detail = `${formatDelta(metric)}; the interval must lie above ${formatPoints(-margin)}`;
  if (metric.ci[0] > -margin) return found("passed", detail, { isLoss });
  if (isLoss) return found("failed", detail);
  const needed = casesNeeded(observed, margin);
  if (needed === null) return found("inconclusive", `${detail}; more cases are unlikely to settle it`);
  const moreCases = Math.max(1, needed - new Set(observed.map(({ cluster }) => cluster)).size);
  const advice = `about ${formatNumber(needed)} cases would settle it, ${formatNumber(moreCases)} more`;
  return found("inconclusive", `${detail}; ${advice}`, { moreCases });
}

/** Does the new arm keep the old arm's answer as often as the old arm repeats it? */
function compareField(field: Field, margin: number, ways: number, hasControl: boolean): Comparison[] {
  const { name, role, observed, present } = field;
  if (role === "not named") return [];
  const result = { ...compare(name, observed, margin, ways), isLoss: false };
  const doubt = (why: string): Comparison[] => [
    { name, observed, status: "inconclusive", detail: `${formatDelta(pairedDelta(observed))}; ${why}` },
  ];
  if (role === "varies") {
    // A value that wavers between two choices has still changed if the new arm gives neither.
    const hasMoved = !present.some(({ prose }) => prose) && highestAmong(observed, ways) < -margin;
    return hasMoved ? [{ ...result, status: "failed", detail: formatDelta(pairedDelta(observed)) }] : [];
  }
  if (!isMostly(observed, ({ before }) => before)) {
    return doubt("the old arm mostly disagrees with itself here; lower its temperature, or add `expected`");
  }
  if (result.status === "failed" && !hasControl) {
    return doubt("this run has no second answer of the old arm to compare with; run it again, or add `expected`");
  }
  if (result.status !== "passed" && role === "prose" && present.some(({ kept }) => !kept)) {
    return doubt("this prose is worded differently; read the cases, then name the fields that matter with --fields");
  }
  if (result.status !== "failed" && role === "tool" && present.every(({ added }) => added)) {
    return doubt("only the new arm ever calls this tool; if it should, name the calls in `expected`");
  }
  return [result];
}

/**
 * A few labelled cases among many captures, or the reverse, could never show equivalence by themselves. The verdict is
 * about all the cases, so it is enough that their losses, as a share of all, have an interval within the margin.
 */
function amongAllCases(comparison: Comparison, all: readonly Pair[], margin: number): Comparison {
  const own = pairedDelta(comparison.observed);
  if (comparison.moreCases === undefined || (own.delta ?? -1) <= -margin) return comparison;
  const covered = new Set(comparison.observed.map(({ cluster }) => cluster));
  const others = all.flatMap(({ cluster }) => (covered.has(cluster) ? [] : { cluster, before: true, after: true }));
  const overall = compare(comparison.name, [...comparison.observed, ...others], margin);
  if (overall.status !== "passed") return comparison;
  const alone = `${formatDelta(own)} on ${counted(covered.size, "case")}, too few to judge by itself`;
  return { ...overall, isSparse: true, detail: `${alone}; as a share of all cases, ${overall.detail}` };
}

/** Answers that were compared in nothing must not read as equivalent. */
function uncompared(
  pairs: readonly KeyedPair[],
  fields: readonly Field[],
  named: readonly string[] = [],
): Comparison[] {
  const doubt = (name: string, detail: string): Comparison => ({ name, observed: [], status: "inconclusive", detail });
  const compared = pairs.filter((pair) => pair.fields);
  if (compared.length === 0) return [];
  const absent = named.filter((each) => !fields.some(({ name }) => name === each || name.startsWith(`${each}.`)));
  if (absent.length > 0) return absent.map((name) => doubt(name, "--fields names it, but no answer holds it"));
  const deciding = new Set(fields.filter(decides).map(({ name }) => name));
  const isJudged = ({ legacy, fields, calls }: KeyedPair) =>
    !fields || legacy.correct !== undefined || Object.keys({ ...fields, ...calls }).some((name) => deciding.has(name));
  if (named.length > 0 || isMostly(pairs, isJudged)) return [];
  return [doubt("fields", "most answers hold no field that the old arm repeats; add `expected` to the cases")];
}

/** `equivalentOn` holds the comparisons that found the arms equivalent, if all did. */
function failures(pairs: readonly KeyedPair[], equivalentOn: readonly Comparison[], margin: number): Check[] {
  const name = "provider failures";
  const failed = pairs.filter((pair) => ARMS.some((arm) => pair[arm].fault));
  if (failed.length === 0) return [];
  const causes = formatTally(failed.flatMap((pair) => ARMS.flatMap((arm) => pair[arm].fault ?? [])));
  const detail = `${formatNumber(failed.length)} of ${counted(pairs.length, "pair")} left out (${causes})`;
  const doubt = (why: string): Check[] => [
    { name, status: "inconclusive", detail: `${detail}; ${why}; --resume tries them again` },
  ];
  if (failed.length > MAX_FAILED * pairs.length) return doubt(`at most ${formatPercent(MAX_FAILED)} may be`);

  // The change itself may be what makes the provider fail, so equivalence must survive counting those as losses.
  const losses = failed
    .filter(({ legacy }) => legacy.outcome === "ok")
    .map(({ cluster }) => ({ cluster, before: true, after: false }));
  const survives = ({ observed }: Comparison) => (pairedDelta([...observed, ...losses]).ci?.[0] ?? -1) > -margin;
  if (!equivalentOn.every(survives)) return doubt("those that only the changed arm failed could hide a loss");
  return [{ name, status: "passed", detail }];
}

const SHOWN_GATES = 3;

/**
 * For `--until-settled`: the anytime-valid intervals that bear out the verdict, if they do. A loss must be beyond the
 * margin, since the whole run might find a smaller one equivalent. `largest` is the most pairs that one group can hold.
 */
export function settleVerdict(facts: BakeoffFacts, largest: number): SettledGate[] | undefined {
  const { verdict, comparisons } = decide(facts);
  if (verdict === "inconclusive") return undefined;
  const isRegressed = verdict === "regressed";
  const gates = comparisons
    .filter(({ status }) => !isRegressed || status === "failed")
    .map(({ name, observed }) => {
      const ci = anytimeInterval(
        tallyPairs(observed).clusters,
        largest,
        DIFFERENCES,
        isRegressed ? comparisons.length : 1,
      );
      return { name, ci, isDifference: true };
    })
    .sort((a, b) => a.ci[0] - b.ci[0]);
  const settled = gates.filter(({ ci: [low, high] }) => (isRegressed ? high < -facts.margin : low > -facts.margin));
  return settled.length >= (isRegressed ? 1 : gates.length) ? settled.slice(0, SHOWN_GATES) : undefined;
}
