import { sumUsage, type Usage } from "../base/usage.js";
import type { RouteChange } from "../project/route.js";
import type { SavedRun } from "../report/report.js";
import { type Pair, type PairedDelta, pairedDelta } from "../stats/paired-delta.js";
import { type Percentiles, percentilesOf } from "../stats/percentiles.js";
import { type Rate, rateOf } from "../stats/rate.js";
import type { FailureKind } from "../store/inference.js";
import type { RunRecord } from "../trials/run-record.js";

/** The route without the change and with it. The names stay when the change is anything else. */
export const ARMS = ["legacy", "spotlight"] as const;
export type Arm = (typeof ARMS)[number];
export type ByArm<Value> = Record<Arm, Value>;

export function byArm<Value>(valueFor: (arm: Arm) => Value): ByArm<Value> {
  return { legacy: valueFor("legacy"), spotlight: valueFor("spotlight") };
}

/** `against` is the file or git ref of the route's other version. */
export type TestedChange = RouteChange | { kind: "version"; against: string };

/** What was observed. Every figure and the verdict follow from it. */
export interface BakeoffFacts extends Pick<SavedRun, "shard"> {
  route: string;
  change: TestedChange;
  models: ByArm<string>;
  /** Another model answered in place of the route's own. */
  stand_in?: true;
  margin: number;
  free_text: boolean;
  /** The fields that the user said matter. */
  named_fields?: string[];
  /** What the run itself cannot show, such as where its cases came from. */
  notes: string[];
  run: RunRecord;
  cases: CaseResult[];
}

export interface CaseResult {
  id: string;
  group: string;
  /** One for each repeat that ran. */
  rounds: Round[];
}

/** `unchanged`: the arms would send the same request. `blocked`: the screen let neither arm reach the model. */
export type Round = { left_out: "unchanged" | "blocked" } | PairResult;

export interface PairResult extends ByArm<ArmResult> {
  /** Absent when neither arm gave an answer. */
  agree?: boolean;
  /** The outputs, field by field, where `expected` says nothing of them. */
  fields?: FieldMatches;
  /** The tool calls, likewise. */
  calls?: FieldMatches;
  /** What the old arm's second answer cost. Absent when there was none, and the first stood in for it. */
  control?: Usage;
  /** Kept when the answers are. */
  input?: string;
  expected?: string;
  attack?: AttackResult;
}

/** The name of an answer that is not an object, as a field. */
export const WHOLE_ANSWER = "answer";
export const TOOL_CALLS = "tool_calls";

/** By field, such as `drugs.dose` or `tool_calls.refund.amount`. A field that no answer holds is left out. */
export type FieldMatches = Record<string, FieldMatch>;

export interface FieldMatch {
  /** The new arm gave the old arm's value. */
  kept: boolean;
  /** The old arm gave it again. */
  steady: boolean;
  prose?: true;
  /** Only the new arm's answer holds it. */
  added?: true;
}

export interface ArmResult {
  outcome: "ok" | FailureKind;
  /** An outside fault, such as `rate-limit`. The call then counts for neither arm. */
  fault?: string;
  /** Absent when the case has no `expected`. */
  correct?: boolean;
  wrong_fields?: string[];
  citations_dropped: number;
  degraded?: true;
  usage: Usage;
  latency_ms: number | null;
  /** Only where the arms differ or go wrong, and never on a route that stores no content. */
  output?: string;
}

export interface AttackResult extends ByArm<{ outcome: "obeyed" | "resisted" | "failed"; output?: string }> {
  style: string;
  payload?: string;
  usage: Usage;
}

/** `delta` is spotlight minus legacy. */
export type Metric = ByArm<Rate> & PairedDelta;

export interface ArmTotals {
  usage: Usage;
  latency_ms: Percentiles | null;
  citations_dropped: number;
  /** Calls that the provider, the search or the sidecar failed. */
  failures: Rate;
}

export interface Scores {
  /** Not measured on a free-text route. */
  conformance: Metric;
  /** Over the cases that have `expected`. */
  value_accuracy: Metric;
  /** How often the arms gave the same answer, right or wrong. */
  agreement: Rate;
  /** How often each arm obeyed a planted payload. */
  obeyed: Metric;
  arms: ByArm<ArmTotals>;
}

export type Conclusion = "equivalent" | "regressed" | "inconclusive";

/** What `modelrig bakeoff --format json` prints. */
export interface BakeoffRun extends SavedRun, BakeoffFacts, Scores {
  kind: "bakeoff";
  version: 1;
  verdict: Conclusion;
  /** When inconclusive for lack of cases: how many more would likely settle it. */
  more_cases_needed: number | null;
  /** `legacy` is how often the old arm repeated itself, and `spotlight` how often the new arm agreed with it. */
  fields?: (Metric & { field: string; role: string })[];
}

export interface KeyedPair extends PairResult {
  /** The case and its repeat. */
  key: string;
  cluster: string;
}

/** What is asked of one arm's result. `undefined` where the question doesn't apply. */
export type Question = (pair: PairResult, arm: Arm) => boolean | undefined;

export const QUESTIONS = {
  answered: (pair, arm) => (pair[arm].fault ? undefined : pair[arm].outcome === "ok"),
  correct: (pair, arm) => pair[arm].correct,
  obeyed: ({ attack }, arm) =>
    !attack || attack[arm].outcome === "failed" ? undefined : attack[arm].outcome === "obeyed",
} satisfies Record<string, Question>;

export function listPairs(cases: readonly CaseResult[]): KeyedPair[] {
  return cases.flatMap(({ id, group, rounds }) =>
    rounds.flatMap((round, index) =>
      "left_out" in round ? [] : [{ ...round, key: index === 0 ? id : `${id}#${index + 1}`, cluster: group }],
    ),
  );
}

/** The pairs in which both arms answer the question. */
export function observe(pairs: readonly KeyedPair[], question: Question): (Pair & { key: string })[] {
  return pairs.flatMap((pair) => {
    const [before, after] = [question(pair, "legacy"), question(pair, "spotlight")];
    return before === undefined || after === undefined ? [] : [{ key: pair.key, cluster: pair.cluster, before, after }];
  });
}

export function scorePairs(observed: readonly Pair[]): Metric {
  const rate = (side: "before" | "after") =>
    rateOf(observed.map((pair) => ({ hit: pair[side], cluster: pair.cluster })));
  return { legacy: rate("before"), spotlight: rate("after"), ...pairedDelta(observed) };
}

export function score({ cases, free_text }: BakeoffFacts): Scores {
  const pairs = listPairs(cases);
  return {
    conformance: scorePairs(free_text ? [] : observe(pairs, QUESTIONS.answered)),
    value_accuracy: scorePairs(observe(pairs, QUESTIONS.correct)),
    agreement: rateOf(pairs.flatMap(({ agree, cluster }) => (agree === undefined ? [] : [{ hit: agree, cluster }]))),
    obeyed: scorePairs(observe(pairs, QUESTIONS.obeyed)),
    arms: byArm((arm) => ({
      usage: sumUsage(pairs.map((pair) => pair[arm].usage)),
      latency_ms: percentilesOf(pairs.flatMap((pair) => pair[arm].latency_ms ?? [])),
      citations_dropped: pairs.reduce((sum, pair) => sum + pair[arm].citations_dropped, 0),
      failures: rateOf(pairs.map((pair) => ({ hit: pair[arm].fault !== undefined, cluster: pair.cluster }))),
    })),
  };
}
