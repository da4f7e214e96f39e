import { isRecord } from "../base/json.js";
import { addUsage } from "../base/usage.js";
import { type Route, storesContent } from "../project/route.js";
import type { RunDeps } from "../run/route-call.js";
import type { RunInput } from "../run/run-input.js";
import type { BakeoffSetup, BakeoffTrial } from "./arms.js";
import { goalFor } from "./attack-goal.js";
import { ARMS, type ArmResult, type AttackResult, type ByArm, byArm, type Round } from "./bakeoff-run.js";
import { type ArmCall, callArm, shownOutput } from "./call-arm.js";
import { declaredFields } from "./check-expected.js";
import { containsPhrase, matches, sameValue, wrongFields } from "./matches.js";
import { payloadFor, plantPayload } from "./plant-payload.js";

/** One case through both arms, and again with a payload if it is among those attacked. */
export async function runPair(
  setup: BakeoffSetup,
  trial: BakeoffTrial,
  given: RunInput,
  deps: RunDeps,
): Promise<Round> {
  const { route, arms, change } = setup;
  const { rank, expected } = trial.case;

  // The arms take turns to go first, so that a warm cache or a drifting provider favours neither.
  async function callBoth(input: RunInput): Promise<ByArm<ArmCall>> {
    const order = (rank + trial.round) % 2 === 0 ? ARMS : ARMS.toReversed();
    const calls: Partial<ByArm<ArmCall>> = {};
    for (const arm of order) calls[arm] = await callArm(arms[arm], input, deps);
    return calls as ByArm<ArmCall>;
  }

  async function showOutputs(results: ByArm<{ output?: string }>, calls: ByArm<ArmCall>): Promise<void> {
    for (const arm of storesContent(route) ? ARMS : []) results[arm].output = await shownOutput(calls[arm]);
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
  const results = byArm((arm) => judge(route, calls[arm], expected));
  if (ARMS.some((arm) => calls[arm].fault)) return results;

  const { legacy, spotlight } = calls;
  const agree = legacy.answer || spotlight.answer ? sameValue(legacy.answer, spotlight.answer) : undefined;
  if (agree === false) await showOutputs(results, calls);
  return { ...results, agree, attack: trial.round === 0 && rank < setup.attacks ? await attack(calls) : undefined };
}

function judge(route: Route, { outcome, fault, meta, answer }: ArmCall, expected: unknown): ArmResult {
  const result: ArmResult = {
    outcome,
    fault,
    citations_dropped: meta.grounding?.citations_dropped ?? 0,
    degraded: meta.screen?.degraded || undefined,
    usage: meta.usage,
    // A call that failed at once, or was never sent, would make its arm look fast.
    latency_ms: fault || outcome === "blocked" ? null : meta.latency_ms,
  };
  if (expected === undefined || fault) return result;
  if (!answer) return { ...result, correct: false };
  const { output } = answer;
  if (!route.schema) {
    const text = typeof output === "string" ? output : "";
    return { ...result, correct: (expected as string[]).every((phrase) => containsPhrase(text, phrase)) };
  }
  // Only the schema's own names are kept: any other key may be content.
  const declared = declaredFields(route);
  const wrong = isRecord(expected) ? wrongFields(expected, output).filter((name) => declared.includes(name)) : [];
  return { ...result, correct: matches(expected, output), wrong_fields: wrong.length > 0 ? wrong : undefined };
}
