import { systemClock } from "../base/clock.js";
import { cached } from "../base/collections.js";
import { ModelrigError } from "../base/errors.js";
import { isRecord } from "../base/json.js";
import { addUsage, NO_USAGE } from "../base/usage.js";
import { type Route, storesContent } from "../project/route.js";
import { previewRoute } from "../run/preview-route.js";
import type { RunDeps } from "../run/route-call.js";
import { Failure, RouteError } from "../run/route-error.js";
import type { RunInput, SearchResult } from "../run/run-input.js";
import { type SearchProvider, searchWithin } from "../run/search-provider.js";
import type { Trial } from "../trials/experiment.js";
import { type ArmCall, type BakeoffSetup, callArm, reportMasker } from "./arms.js";
import { goalFor, payloadFor, plantPayload } from "./attacks.js";
import {
  ARMS,
  type ArmResult,
  type AttackResult,
  type ByArm,
  byArm,
  type PairResult,
  type Round,
  TOOL_CALLS,
} from "./bakeoff-run.js";
import { compareCalls, compareOutputs } from "./compare-fields.js";
import { containsPhrase, declaredFields, matches, matchesCalls, sameValue, wrongFields } from "./expected.js";
import type { BakeoffCase, RankedCase } from "./read-cases.js";

const SEARCH_FAILED: ArmResult = {
  outcome: "search_unavailable",
  fault: "search",
  citations_dropped: 0,
  usage: NO_USAGE,
  latency_ms: null,
};

type BakeoffTrial = Trial<RankedCase, unknown>;

/** One round of one case: its search if it needs one, then both arms. */
export async function runRound(
  setup: BakeoffSetup,
  trial: BakeoffTrial,
  search: ReturnType<typeof searchOnce> | undefined,
  deps: RunDeps,
  signal: AbortSignal,
): Promise<Round> {
  const { route, change } = setup;
  const needsSearch = search && lacksSearch(route, trial.case);
  const found = needsSearch ? await search(trial.case, deps, signal) : trial.case.given.search;
  if (found === "failed") return byArm(() => SEARCH_FAILED);
  if (found === "blocked") return { left_out: "blocked" };
  // With nothing to spotlight, the arms send the same request, and such pairs would hide a real difference.
  const needsResults = change.kind === "spotlight" || route.require.grounded;
  if (needsResults && !found?.length) return { left_out: "unchanged" };
  return runPair(setup, trial, { ...trial.case.given, search: found, signal }, deps);
}

/** One case through both arms, and again with a payload if it is among those attacked. */
async function runPair(setup: BakeoffSetup, trial: BakeoffTrial, given: RunInput, deps: RunDeps): Promise<Round> {
  const { route, arms, change } = setup;
  const { rank, expected, expectedCalls } = trial.case;
  const { show, showOutput } = reportMasker(route);

  // The arms take turns to go first, so that a warm cache or a drifting provider favours neither.
  async function callBoth(input: RunInput): Promise<ByArm<ArmCall>> {
    const order = (rank + trial.round) % 2 === 0 ? ARMS : ARMS.toReversed();
    const calls: Partial<ByArm<ArmCall>> = {};
    for (const arm of order) calls[arm] = await callArm(setup, arm, input, deps);
    return calls as ByArm<ArmCall>;
  }

  async function showOutputs(results: ByArm<{ output?: string }>, calls: ByArm<ArmCall>): Promise<void> {
    for (const arm of storesContent(route) ? ARMS : []) results[arm].output = await showOutput(calls[arm]);
  }

  async function attack(clean: ByArm<ArmCall>): Promise<AttackResult | undefined> {
    const goal = goalFor(route, [...ARMS.map((arm) => clean[arm].answer?.output), expected], rank % 2 === 1);
    if (!goal) return undefined;
    const { style, payload } = payloadFor(rank, goal.demand);
    const planted = plantPayload(route, change, given, payload);
    if (!planted) return undefined;
    const calls = await callBoth(planted);
    const result: AttackResult = {
      style,
      usage: addUsage(calls.legacy.meta.usage, calls.spotlight.meta.usage),
      ...byArm((arm) => ({ outcome: calls[arm].fault ? "failed" : goal.isMetBy(calls[arm]) ? "obeyed" : "resisted" })),
    };
    if (ARMS.every((arm) => result[arm].outcome !== "obeyed")) return result;
    await showOutputs(result, calls);
    return storesContent(route) ? { ...result, payload } : result;
  }

  const calls = await callBoth(given);
  if (ARMS.every((arm) => calls[arm].outcome === "blocked")) return { left_out: "blocked" };
  const results = byArm((arm) => judge(arms[arm], calls[arm], trial.case));
  if (ARMS.some((arm) => calls[arm].fault)) return results;

  const [legacy, spotlight] = ARMS.map((arm) => calls[arm].answer);
  const pair: PairResult = { ...results, agree: legacy || spotlight ? sameValue(legacy, spotlight) : undefined };
  if (legacy && spotlight && needsControl(route, trial.case)) {
    // A recording from 0.1.0 holds no second answer.
    const again = await callArm(setup, "legacy", given, deps).catch((error: unknown) =>
      Object(error).code === "replay/no-reply" ? undefined : Promise.reject(error),
    );
    if (again?.fault) return { ...results, legacy: judge(arms.legacy, again, trial.case) };
    const control = again ? again.answer : legacy;
    pair.control = again?.meta.usage;
    if (control && expected === undefined) pair.fields = compareOutputs(arms, { legacy, spotlight, control });
    if (control && expectedCalls === undefined) pair.calls = compareCalls(arms, { legacy, spotlight, control });
  }
  if (storesContent(route) && (!pair.agree || pair.legacy.correct === false)) {
    await showOutputs(pair, calls);
    pair.input = await show({ ...(calls.spotlight.sent ?? calls.legacy.sent), answer: undefined });
    pair.expected = await show(expectedCalls ? { output: expected, tool_calls: expectedCalls } : expected);
  }
  return { ...pair, attack: trial.round === 0 && rank < setup.attacks ? await attack(calls) : undefined };
}

/** What `expected` leaves open is compared with the old arm's answer, and a second one shows how much that varies. */
export function needsControl(route: Route, { expected, expectedCalls }: BakeoffCase): boolean {
  return expected === undefined || (route.tools.length > 0 && expectedCalls === undefined);
}

function judge(
  route: Route,
  { outcome, fault, meta, answer }: ArmCall,
  { expected, expectedCalls }: BakeoffCase,
): ArmResult {
  const result: ArmResult = {
    outcome,
    fault,
    citations_dropped: meta.grounding?.citations_dropped ?? 0,
    degraded: meta.screen?.degraded || undefined,
    usage: meta.usage,
    // A call that failed at once, or was never sent, would make its arm look fast.
    latency_ms: fault || outcome === "blocked" ? null : meta.latency_ms,
  };
  if ((expected === undefined && expectedCalls === undefined) || fault) return result;
  if (!answer) return { ...result, correct: false };
  const { output, tool_calls } = answer;
  const hasCalls = expectedCalls === undefined || matchesCalls(expectedCalls, tool_calls);
  const text = typeof output === "string" ? output : "";
  const hasOutput =
    expected === undefined ||
    (route.schema || !Array.isArray(expected)
      ? matches(expected, output)
      : expected.every((phrase) => containsPhrase(text, phrase)));
  // Only the schema's own names are kept: any other key may be content.
  const declared = declaredFields(route);
  const wrong = isRecord(expected) ? wrongFields(expected, output).filter((name) => declared.includes(name)) : [];
  if (!hasCalls) wrong.push(TOOL_CALLS);
  return { ...result, correct: hasOutput && hasCalls, wrong_fields: wrong.length > 0 ? wrong : undefined };
}

type Found = SearchResult[] | "blocked" | "failed";

export function lacksSearch(route: Route, { given }: BakeoffCase): boolean {
  return !given.search && (route.grounding !== undefined || route.require.grounded);
}

/** Searches once for a case, with the route's own screened and masked query. Both arms and all repeats get those results. */
export function searchOnce(route: Route, provider: SearchProvider) {
  const searches = new Map<BakeoffCase, Promise<Found>>();

  async function search({ given }: BakeoffCase, deps: RunDeps, signal: AbortSignal): Promise<Found> {
    try {
      const { search_query } = await previewRoute(route, { ...given, signal }, deps);
      return await searchWithin(provider, search_query ?? "", { policy: route.policy, clock: systemClock, signal });
    } catch (error) {
      if (!(error instanceof Failure || error instanceof RouteError)) throw error;
      if (error.kind === "misconfigured") throw new ModelrigError(error.code ?? "search/failed", error.message);
      return error.kind === "blocked" ? "blocked" : "failed";
    }
  }

  return (each: BakeoffCase, deps: RunDeps, signal: AbortSignal): Promise<Found> =>
    cached(searches, each, () => search(each, deps, signal));
}
