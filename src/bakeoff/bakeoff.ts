import { digest } from "../base/digest.js";
import { ModelrigError } from "../base/errors.js";
import { silentLog } from "../base/log.js";
import { addUsage, NO_USAGE, type Usage } from "../base/usage.js";
import { estimateCostUsd, estimateInputTokens } from "../models/estimate.js";
import { routeDigest } from "../project/proof.js";
import type { RunDeps } from "../run/route-call.js";
import type { TrialPlan } from "../trials/run-trials.js";
import { type BakeoffSetup, type BakeoffTrial, previewArm } from "./arms.js";
import { OPENING_GOAL, payloadFor, plantPayload } from "./attacks.js";
import { ARMS, type ArmResult, type ByArm, byArm, type CaseResult, type Round } from "./bakeoff-run.js";
import { lacksSearch, runPair, searchOnce } from "./run-pair.js";

const SEARCH_FAILED: ArmResult = {
  outcome: "search_unavailable",
  fault: "search",
  citations_dropped: 0,
  usage: NO_USAGE,
  latency_ms: null,
};

export function fingerprintOf({ route, change, arms, cases, repeat, attacks, providers }: BakeoffSetup): string {
  const routes = byArm((arm) => routeDigest(arms[arm]));
  return digest({
    name: route.name,
    change,
    routes,
    cases: cases.map((each) => digest(each)),
    repeat,
    attacks,
    providers,
  });
}

export function bakeoffPlan(setup: BakeoffSetup): TrialPlan<BakeoffTrial, Round> {
  const { route, change, cases, providers } = setup;
  const search = setup.search && searchOnce({ ...setup.arms.legacy, policy: route.policy }, setup.search);
  return {
    kind: "bakeoff",
    fingerprint: fingerprintOf(setup),
    trials: Array.from({ length: setup.repeat }, (_, round) => cases.map((each) => ({ case: each, round }))).flat(),
    idOf: (trial) => `${trial.case.id}#${trial.round}`,

    async run(trial, { models, signal }) {
      // With no store, a bakeoff leaves no receipts or captures among those of real traffic.
      const deps = { models, providers, log: silentLog };
      const needsSearch = search && lacksSearch(route, trial.case);
      const found = needsSearch ? await search(trial.case, deps, signal) : trial.case.given.search;
      if (found === "failed") return byArm(() => SEARCH_FAILED);
      if (found === "blocked") return { left_out: "blocked" };
      // With nothing to spotlight, the arms are alike, and such pairs would water down a real difference.
      const needsResults = change.kind === "spotlight" || route.require.grounded;
      if (needsResults && !found?.length) return { left_out: "unchanged" };
      return runPair(setup, trial, { ...trial.case.given, search: found, signal }, deps);
    },

    isSpoiled: (round) =>
      !("left_out" in round) && ARMS.some((arm) => round[arm].fault || round.attack?.[arm].outcome === "failed"),
  };
}

export function checkSearchable({ route, cases, search }: BakeoffSetup): void {
  const lacking = cases.filter((each) => lacksSearch(route, each));
  if (lacking.length === 0 || (search && route.grounding?.query)) return;
  const others = lacking.length > 1 ? `, like ${lacking.length - 1} more,` : "";
  const remedy = route.grounding?.query ? ", or set `search` in rig.yaml and run without replay" : "";
  const message = `The case ${lacking[0]?.id}${others} has no search results. Give it a \`search\` list${remedy}.`;
  throw new ModelrigError("bakeoff/no-search", message);
}

/** Gathers the trials' results by case. */
export function collectCases({ cases, repeat }: BakeoffSetup, results: readonly (Round | undefined)[]): CaseResult[] {
  return cases.map(({ id, group }, index) => ({
    id,
    group,
    rounds: Array.from({ length: repeat }, (_, round) => results[round * cases.length + index] ?? []).flat(),
  }));
}

/** Builds each arm's real requests and prices them, sending none. Every answer is taken to fill its cap. */
export async function previewCost(setup: BakeoffSetup, deps: RunDeps): Promise<ByArm<Usage>> {
  const { route, change, arms, repeat } = setup;
  const totals = byArm(() => NO_USAGE);
  for (const { given, rank } of setup.cases) {
    const { payload } = payloadFor(rank, OPENING_GOAL.demand);
    const planted = rank < setup.attacks ? (plantPayload(route, change, given, payload) ?? given) : undefined;
    for (const arm of ARMS) {
      for (const [input, calls] of [[given, repeat] as const, [planted, 1] as const]) {
        const preview = input && (await previewArm(arms[arm], input, deps));
        if (!preview) continue;
        const { request } = preview;
        const { price } = deps.models(preview.model);
        totals[arm] = addUsage(totals[arm], {
          calls,
          inputTokens: calls * estimateInputTokens(request),
          outputTokens: calls * request.maxOutputTokens,
          costUsd: price ? calls * estimateCostUsd(request, price) : null,
        });
      }
    }
  }
  return totals;
}
