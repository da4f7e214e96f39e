import { groupBy } from "../base/collections.js";
import { counted, formatDelta, formatNumber, formatPercent, formatPoints, formatRate } from "../report/format.js";
import { statusOf } from "../report/gate.js";
import type { Check, Status } from "../report/report.js";
import { casesNeeded, type Pair, pairedDelta } from "../stats/paired-delta.js";
import type { Rate } from "../stats/rate.js";
import { runChecks } from "../trials/run-record.js";
import {
  ARMS,
  type BakeoffFacts,
  type Conclusion,
  type KeyedPair,
  listPairs,
  observe,
  QUESTIONS,
  scorePairs,
} from "./bakeoff-run.js";

const MAX_FAILED = 0.05;
const CONCLUSIONS: Record<Status, Conclusion> = {
  passed: "equivalent",
  failed: "regressed",
  inconclusive: "inconclusive",
};

interface Comparison extends Check {
  /** The further cases that would likely settle it, or `null` when more would not. */
  moreCases?: number | null;
  /** A loss that is within the margin, yet clearly more than none. */
  isLoss?: boolean;
}

export interface Decision {
  verdict: Conclusion;
  checks: Check[];
  moreCases: number | null;
}

export function decide(facts: BakeoffFacts): Decision {
  const { margin, free_text, run } = facts;
  const pairs = listPairs(facts.cases);
  const answered = observe(pairs, QUESTIONS.answered);
  const correct = observe(pairs, QUESTIONS.correct);
  const measured = [answered, correct].filter(({ length }) => length > 0);

  const comparisons = [
    compare(free_text ? "answers given" : "conformance", answered, margin),
    correct.length > 0 ? compare("value accuracy", correct, margin) : agreement(pairs, margin),
  ];
  const isEquivalent = statusOf(comparisons) === "passed";
  const doubts = [...runChecks(run), ...failures(pairs, isEquivalent ? measured : [], margin)];
  const checks = comparisons.map(({ name, status, detail, isLoss }): Check => {
    // An incomplete run can neither pass nor fail.
    if (statusOf(doubts) !== "passed") return { name, status: "inconclusive", detail };
    return { name, status: isLoss && !isEquivalent ? "failed" : status, detail };
  });

  const verdict = CONCLUSIONS[statusOf(checks)];
  const needs = comparisons.filter(({ status }) => status !== "passed").map(({ moreCases }) => moreCases ?? 0);
  const casesWouldHelp = verdict === "inconclusive" && statusOf(doubts) === "passed" && !needs.includes(0);
  return { verdict, checks: [...checks, ...doubts], moreCases: casesWouldHelp ? Math.max(...needs) : null };
}

function compare(name: string, observed: readonly Pair[], margin: number): Comparison {
  const metric = scorePairs(observed);
  if (metric.ci === null) return { name, status: "inconclusive", detail: "no case gave a result in both arms" };
  const failsMost = ({ count, of }: Rate) => count < of / 2;
  if (ARMS.every((arm) => failsMost(metric[arm]))) {
    const [before, after] = ARMS.map((arm) => formatPercent(metric[arm].count / metric[arm].of));
    const detail = `both arms fail most cases (${before} and ${after} pass), which proves nothing; mend the route or the cases`;
    return { name, status: "inconclusive", detail };
  }

  const [low, high] = metric.ci;
  const detail = `${formatDelta(metric)}; the interval must lie above ${formatPoints(-margin)}`;
  if (low > -margin) return { name, status: "passed", detail, isLoss: high < 0 };
  if (high < 0) return { name, status: "failed", detail };
  return unsettled(name, detail, observed, margin);
}

/** Without `expected`, a changed answer could be a gain or a loss, so this can make a run inconclusive but never fail it. */
function agreement(pairs: readonly KeyedPair[], margin: number): Comparison {
  const name = "agreement between the arms";
  const observed = observe(pairs, ({ agree }, arm) => (agree === undefined ? undefined : arm === "legacy" || agree));
  const { spotlight: rate, ci, delta } = scorePairs(observed);
  if (ci === null || delta === null) return { name, status: "inconclusive", detail: "neither arm gave an answer" };
  const detail = `${formatRate(rate)}; the interval must lie above ${formatPercent(1 - margin)}`;
  const low = (rate.ci?.[0] ?? 0) - 1;
  if (low > -margin) return { name, status: "passed", detail };
  if (rate.count === rate.of) return unsettled(name, detail, observed, margin);
  return {
    name,
    status: "inconclusive",
    detail: `${detail}; add \`expected\` to the cases, to tell which arm is right`,
  };
}

function unsettled(name: string, detail: string, observed: readonly Pair[], margin: number): Comparison {
  const needed = casesNeeded(observed, margin);
  if (needed === null)
    return { name, status: "inconclusive", detail: `${detail}; more cases are unlikely to settle it` };
  const moreCases = Math.max(1, needed - new Set(observed.map(({ cluster }) => cluster)).size);
  const advice = `about ${formatNumber(needed)} cases would settle it, ${formatNumber(moreCases)} more`;
  return { name, status: "inconclusive", detail: `${detail}; ${advice}`, moreCases };
}

/** `equivalentOn` holds the comparisons that found the arms equivalent, if all did. */
function failures(pairs: readonly KeyedPair[], equivalentOn: readonly (readonly Pair[])[], margin: number): Check[] {
  const name = "provider failures";
  const failed = pairs.filter((pair) => ARMS.some((arm) => pair[arm].fault));
  if (failed.length === 0) return [];
  const faults = groupBy(
    failed.flatMap((pair) => ARMS.flatMap((arm) => pair[arm].fault ?? [])),
    String,
  );
  const causes = [...faults].map(([fault, { length }]) => `${fault} ${length}`).join(", ");
  const detail = `${formatNumber(failed.length)} of ${counted(pairs.length, "pair")} left out (${causes})`;
  const doubt = (why: string): Check[] => [
    { name, status: "inconclusive", detail: `${detail}; ${why}; --resume tries them again` },
  ];
  if (failed.length > MAX_FAILED * pairs.length) return doubt(`at most ${formatPercent(MAX_FAILED)} may be`);

  // The change itself may be what makes the provider fail, so equivalence must survive counting those as losses.
  const losses = failed
    .filter(({ legacy }) => legacy.outcome === "ok")
    .map(({ cluster }) => ({ cluster, before: true, after: false }));
  const survives = (observed: readonly Pair[]) => (pairedDelta([...observed, ...losses]).ci?.[0] ?? -1) > -margin;
  if (!equivalentOn.every(survives)) return doubt("those that only the changed arm failed could hide a loss");
  return [{ name, status: "passed", detail }];
}
