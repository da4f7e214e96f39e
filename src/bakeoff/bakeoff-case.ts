import { digest } from "../base/digest.js";
import type { RunInput } from "../run/run-input.js";

export type CaseInput = Pick<RunInput, "input" | "search" | "toolResults" | "proxyUser">;

export interface BakeoffCase {
  id: string;
  /** Cases of one group aren't independent evidence. */
  group: string;
  given: CaseInput;
  expected?: unknown;
}

export type UngroupedCase = Omit<BakeoffCase, "group"> & { group?: string };

/** Copies of a case share a group, so that pasting one many times proves no more than running it once. */
export function withGroups(cases: readonly UngroupedCase[]): BakeoffCase[] {
  const groupOfInput = new Map<string, string>();
  return cases.map((each) => {
    const key = digest(each.given);
    const group = each.group ?? groupOfInput.get(key) ?? each.id;
    if (!groupOfInput.has(key)) groupOfInput.set(key, group);
    return { ...each, group };
  });
}

export interface RankedCase extends BakeoffCase {
  /** Its place in a fixed shuffle, which decides the sample, the cases attacked and the arm that goes first. */
  rank: number;
}

/** A sample that is the same every time, in the file's order. A file's first rows are often all of one kind. */
export function sampleCases(cases: readonly BakeoffCase[], limit = Infinity): RankedCase[] {
  const shuffled = cases.map(({ id }) => ({ id, order: digest(id) })).sort((a, b) => (a.order < b.order ? -1 : 1));
  const ranks = new Map(shuffled.map(({ id }, rank) => [id, rank]));
  return cases.map((each) => ({ ...each, rank: ranks.get(each.id) ?? 0 })).filter(({ rank }) => rank < limit);
}
