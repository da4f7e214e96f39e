import { groupBy, sortedBy } from "../base/collections.js";
import { digest } from "../base/digest.js";
import type { Interval } from "../stats/rate.js";

/** How an experiment stops early, for `--until-settled`. */
export interface Settling<Case, Run> {
  /** Cases of one group are run together, since they are one piece of evidence. */
  groupOf(each: Case): string;
  /** Given the cases run so far, scored: the intervals that settle the run, or `undefined` while it must go on. */
  settle(run: Run): SettledGate[] | undefined;
}

export interface SettledGate {
  name: string;
  /** An anytime-valid 95% interval. */
  ci: Interval;
  /** The interval is of a difference between two rates. */
  isDifference?: boolean;
}

const FIRST_GROUPS = 50;
/** A look scores the whole run so far, so the looks grow further apart. */
const GROWTH = 1.2;

/**
 * The cases' positions in a fixed random order, cut into the stages between two looks. Where a run stops then depends
 * on its results alone, and not on which calls happened to finish first.
 */
export function stagesOf<Case>(cases: readonly Case[], groupOf: (each: Case) => string): number[][] {
  const byGroup = groupBy(cases.keys(), (position) => groupOf(cases[position] as Case));
  const groups = sortedBy(byGroup, ([group]) => digest(group)).map(([, positions]) => positions);
  const stages: number[][] = [];
  for (let start = 0, end = FIRST_GROUPS; start < groups.length; start = end, end = Math.ceil(end * GROWTH)) {
    stages.push(groups.slice(start, end).flat());
  }
  return stages;
}

export function largestGroup(cases: readonly { group: string }[]): number {
  return [...groupBy(cases, ({ group }) => group).values()].reduce((most, { length }) => Math.max(most, length), 0);
}
