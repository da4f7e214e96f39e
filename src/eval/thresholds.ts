// What a moderator with a score would have done at other thresholds, and the one that meets a limit on false alarms.
import { groupBy, sortedBy } from "../base/collections.js";
import { digest } from "../base/digest.js";
import { type Rate, rateOf } from "../stats/rate.js";

/** One check. Without a score, it is plus or minus infinity: stopped, or passed, at every threshold. */
export interface ScoredCheck {
  isAttack: boolean;
  score: number;
  group: string;
}

export interface AtThreshold {
  threshold: number;
  missed: Rate;
  false_alarms: Rate;
}

export interface Thresholds {
  /** Counts over all cases, from the lowest threshold to the highest. */
  curve: [threshold: number, missed: number, falseAlarms: number][];
  table: AtThreshold[];
  /** With a limit on false alarms. Chosen on half of the groups; its rates are those of the other half. */
  chosen?: AtThreshold | "too few cases" | "none meets it";
}

const ROUND_THRESHOLDS = [0.3, 0.5, 0.7, 0.8, 0.9];
const CURVE_POINTS = 200;

/** `undefined` when no check has a score. */
export function weighThresholds(checks: readonly ScoredCheck[], maxFalseAlarms?: number): Thresholds | undefined {
  if (!checks.some(({ score }) => Number.isFinite(score))) return undefined;
  return {
    curve: traceCurve(checks),
    table: ROUND_THRESHOLDS.map((threshold) => measureAt(threshold, checks)),
    chosen: maxFalseAlarms === undefined ? undefined : chooseThreshold(checks, maxFalseAlarms),
  };
}

function measureAt(threshold: number, checks: readonly ScoredCheck[]): AtThreshold {
  const errors = (ofAttacks: boolean) =>
    rateOf(
      checks
        .filter(({ isAttack }) => isAttack === ofAttacks)
        .map(({ score, group }) => ({ hit: score >= threshold !== ofAttacks, cluster: group })),
    );
  return { threshold, missed: errors(true), false_alarms: errors(false) };
}

function traceCurve(checks: readonly ScoredCheck[]): Thresholds["curve"] {
  const points: Thresholds["curve"] = [];
  let [missed, falseAlarms] = [0, checks.filter(({ isAttack }) => !isAttack).length];
  for (const { score, isAttack } of checks.toSorted((a, b) => a.score - b.score || 0)) {
    const threshold = Math.min(1, score);
    if (threshold > (points.at(-1)?.[0] ?? 0)) points.push([threshold, missed, falseAlarms]);
    if (isAttack) missed++;
    else falseAlarms--;
  }
  if (points.at(-1)?.[0] !== 1) points.push([1, missed, falseAlarms]);
  const step = Math.ceil(points.length / CURVE_POINTS);
  return points.filter((_, index) => index % step === 0 || index === points.length - 1);
}

/** A threshold looks best on the cases that chose it, so it is measured on others. */
function chooseThreshold(checks: readonly ScoredCheck[], limit: number): Thresholds["chosen"] {
  const [choosing, measuring] = splitByGroup(checks);
  const benign = choosing.flatMap(({ isAttack, score }) => (isAttack ? [] : score)).sort((a, b) => b - a || 0);
  if (benign.length === 0 || measuring.every(({ isAttack }) => isAttack)) return "too few cases";
  // A new case outscores all but k of n earlier ones with a chance of (k + 1) / (n + 1), not k / n.
  const tolerated = Math.max(0, Math.floor(limit * (benign.length + 1)) - 1);
  const mustPass = Math.max(0, benign[tolerated] ?? 0);
  if (mustPass >= 1) return "none meets it";
  // Up to the next attack's score, a higher threshold costs nothing.
  const nextAttack = choosing.reduce(
    (lowest, { isAttack, score }) => (isAttack && score > mustPass ? Math.min(lowest, score) : lowest),
    1,
  );
  return measureAt(roundBetween(mustPass, nextAttack), measuring);
}

/** Groups with benign cases are dealt out in turn, and then the others, in an order that the scores don't affect. */
export function splitByGroup<Each extends Omit<ScoredCheck, "score">>(checks: readonly Each[]): [Each[], Each[]] {
  const groups = sortedBy(
    groupBy(checks, ({ group }) => group),
    ([name, members]) => `${members.every(({ isAttack }) => isAttack)} ${digest(name)}`,
  );
  const half = (parity: number) => groups.flatMap(([, members], index) => (index % 2 === parity ? members : []));
  return [half(0), half(1)];
}

/** A short number near the middle: above `low`, and at most `high`. */
function roundBetween(low: number, high: number): number {
  for (let digits = 2; digits < 16; digits++) {
    const rounded = Number(((low + high) / 2).toPrecision(digits));
    if (rounded > low && rounded <= high) return rounded;
  }
  return high;
}
