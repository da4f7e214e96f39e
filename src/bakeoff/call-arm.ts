import { mask } from "../detect/mask.js";
import type { Route } from "../project/route.js";
import { clip } from "../report/escape.js";
import type { RunDeps } from "../run/route-call.js";
import { RouteError } from "../run/route-error.js";
import type { RunInput } from "../run/run-input.js";
import { runRoute } from "../run/run-route.js";
import type { FailureKind, RunMeta } from "../store/inference.js";
import type { ArmResult } from "./bakeoff-run.js";

/** One route call, with its content. It lives only as long as its trial. */
export interface ArmCall {
  outcome: ArmResult["outcome"];
  fault?: string;
  meta: RunMeta;
  answer?: { output: unknown; tool_calls: { name: string; args: unknown }[] };
  /** What the model wrote, when the route would not accept it. */
  rejected?: string;
}

/** These say nothing of the arm. Any other failure is what its callers would get. */
const FAULTS: FailureKind[] = ["provider_unavailable", "search_unavailable", "invariant_violation"];
const SHOWN_CHARS = 2_000;

export async function callArm(arm: Route, given: RunInput, deps: RunDeps): Promise<ArmCall> {
  try {
    const { output, tool_calls, meta } = await runRoute(arm, given, deps);
    return {
      outcome: "ok",
      meta,
      answer: { output, tool_calls: tool_calls.map(({ name, args }) => ({ name, args })) },
    };
  } catch (error) {
    if (!(error instanceof RouteError) || error.kind === "misconfigured") throw error;
    const { kind, meta } = error;
    const fault = FAULTS.includes(kind) ? (meta.attempts.at(-1)?.outcome ?? "screening") : undefined;
    return { outcome: kind, fault, meta, rejected: error.rejectedOutput() };
  }
}

/**
 * An answer for a report, which travels to pull requests and CI logs. Only scrub v1 masks it: with dates and URLs
 * masked too, two answers that differ would often look alike.
 */
export async function shownOutput({ answer, rejected }: ArmCall): Promise<string | undefined> {
  const { output = rejected, tool_calls = [] } = answer ?? {};
  if (output === undefined) return undefined;
  const isPlain = tool_calls.length === 0;
  const text = isPlain && typeof output === "string" ? output : JSON.stringify(isPlain ? output : answer);
  return clip(await mask(text, { detectors: ["scrub@v1"] }), SHOWN_CHARS);
}
