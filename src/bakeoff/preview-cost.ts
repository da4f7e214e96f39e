import { addUsage, NO_USAGE, type Usage } from "../base/usage.js";
import { estimateCostUsd, estimateInputTokens } from "../models/estimate.js";
import type { RunDeps } from "../run/route-call.js";
import type { BakeoffSetup } from "./arms.js";
import { previewArm } from "./arms.js";
import { OPENING_GOAL } from "./attack-goal.js";
import { ARMS, type ByArm, byArm } from "./bakeoff-run.js";
import { payloadFor, plantPayload } from "./plant-payload.js";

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
