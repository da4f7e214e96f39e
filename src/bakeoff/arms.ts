import { ModelrigError } from "../base/errors.js";
import { canonicalJson, stringifyJson } from "../base/json.js";
import { didYouMean } from "../base/suggest.js";
import { mask } from "../detect/mask.js";
import { beforeAndAfter, eligibleCandidates, type Route, type RouteChange } from "../project/route.js";
import { clip } from "../report/escape.js";
import { previewRoute } from "../run/preview-route.js";
import type { RunDeps } from "../run/route-call.js";
import { RouteError } from "../run/route-error.js";
import type { RunInput } from "../run/run-input.js";
import { runRoute } from "../run/run-route.js";
import type { FailureKind, RunMeta } from "../store/inference.js";
import { type ArmResult, type ByArm, byArm } from "./bakeoff-run.js";
import type { BakeoffCase, CaseInput } from "./read-cases.js";

export function armModels(change: RouteChange, model: string): ByArm<string> {
  return { legacy: model, spotlight: change.kind === "model" ? change.model : model };
}

/** The route without the change and with it. Each has one candidate, since a fallback would hide its arm's failures. */
export function buildArms(route: Route, change: RouteChange, model: string): ByArm<Route> {
  checkApplies(route, change);
  const { before, after } = beforeAndAfter(route, change);
  const models = armModels(change, model);
  return byArm((arm) => {
    const candidates = beforeAndAfter(route, { kind: "model", model: models[arm] }).after.candidates.slice(0, 1);
    if (eligibleCandidates({ ...route, candidates }).length === 0) {
      const message = `${route.name} requires zero retention, and does not mark ${models[arm]} \`zero_retention: true\`.`;
      throw new ModelrigError("bakeoff/retention", `${message} If it keeps nothing, list it as such a candidate.`);
    }
    // The runner retries these faults. The route's own retries on top would multiply the calls to a failing provider.
    const retries = { ...route.policy.retries, network: 0, capacity_shed: 0 };
    return { ...(arm === "legacy" ? before : after), candidates, policy: { ...route.policy, retries } };
  });
}

function checkApplies(route: Route, change: RouteChange): void {
  if (change.kind === "spotlight" && !route.grounding) {
    throw noChange(`${route.name} has no \`grounding\``, "Test another change with --x-trust or --swap.");
  }
  const names = route.prompt.variables.map(({ name }) => name);
  const unknown = change.kind === "x-trust" ? change.variables.find((name) => !names.includes(name)) : undefined;
  if (unknown !== undefined) {
    const message = `${route.name} has no variable \`${unknown}\`: ${didYouMean(unknown, names)}`;
    throw new ModelrigError("bakeoff/unknown-variable", message);
  }
}

/** Stands for the results of a search that has not been made yet. */
const SOME_RESULTS = [{ url: "https://example.org/", title: "Title", content: "Text." }];

/** What an arm would send for a case, or `undefined` when its screen would send nothing. */
export async function previewArm(arm: Route, given: CaseInput, deps: RunDeps) {
  const search = given.search ?? (arm.grounding && SOME_RESULTS);
  return previewRoute(arm, { ...given, search }, deps).catch((error: unknown) => {
    if (error instanceof RouteError && error.kind === "blocked") return undefined;
    throw error;
  });
}

/** Two arms that send the same bytes to the same model would always look equivalent. */
export async function checkArmsDiffer(arms: ByArm<Route>, cases: readonly BakeoffCase[], deps: RunDeps): Promise<void> {
  const sent = async (arm: Route, given: CaseInput) => {
    const preview = await previewArm(arm, given, deps);
    if (!preview) return undefined;
    const { nonces = [], ...request } = preview.request;
    return nonces.reduce((text, nonce) => text.replaceAll(nonce, ""), canonicalJson([preview.model, request]));
  };
  let reachesModel = false;
  for (const { given } of cases) {
    const before = await sent(arms.legacy, given);
    if (before !== (await sent(arms.spotlight, given))) return;
    reachesModel ||= before !== undefined;
  }
  if (!reachesModel) throw noChange("The route's screen blocks every case", "Give cases that it lets through.");
  const remedy = "Spotlighting needs search results, --x-trust a variable that it moves, and --swap another model.";
  throw noChange("Both arms would send the same request for every case", remedy);
}

function noChange(cause: string, remedy: string): ModelrigError {
  return new ModelrigError("bakeoff/no-change", `${cause}, so there is nothing to compare. ${remedy}`);
}

export interface BakeoffSetup {
  route: Route;
  change: RouteChange;
  arms: ByArm<Route>;
  /** How many cases are run once more, with a payload. */
  attacks: number;
}

/** One route call, with its content. It lives only as long as its trial. */
export interface ArmCall {
  outcome: ArmResult["outcome"];
  fault?: string;
  meta: RunMeta;
  answer?: { output: unknown; tool_calls: { name: string; args: unknown }[] };
  /** What the model wrote, when the route would not accept it. */
  rejected?: string;
}

/** These failures come from outside the route, so they count for neither arm. Any other counts against its arm. */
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
  const text = isPlain && typeof output === "string" ? output : stringifyJson(isPlain ? output : answer);
  return clip(await mask(text, { detectors: ["scrub@v1"] }), SHOWN_CHARS);
}
