import { ModelrigError } from "../base/errors.js";
import { canonicalJson } from "../base/json.js";
import type { ProviderConfig } from "../base/rig-config.js";
import { didYouMean } from "../base/suggest.js";
import { eligibleCandidates, type Route } from "../project/route.js";
import { beforeAndAfter, type RouteChange } from "../project/route-change.js";
import { previewRoute } from "../run/preview-route.js";
import type { RunDeps } from "../run/route-call.js";
import { RouteError } from "../run/route-error.js";
import type { SearchProvider } from "../run/search-provider.js";
import type { BakeoffCase, CaseInput, RankedCase } from "./bakeoff-case.js";
import { type ByArm, byArm } from "./bakeoff-run.js";

/** The model that serves the route while none fails. */
export function ownModel(route: Route): string {
  return eligibleCandidates(route)[0]?.id ?? "";
}

export function modelsOf(change: RouteChange, model: string): ByArm<string> {
  return { legacy: model, spotlight: change.kind === "model" ? change.model : model };
}

/** The route without the change and with it. Each has one candidate, since a fallback would hide its arm's failures. */
export function armsOf(route: Route, change: RouteChange, model: string): ByArm<Route> {
  checkApplies(route, change);
  const { before, after } = beforeAndAfter(route, change);
  const models = modelsOf(change, model);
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
  cases: readonly RankedCase[];
  repeat: number;
  /** How many cases are run once more, with a payload. */
  attacks: number;
  providers?: Record<string, ProviderConfig>;
  search?: SearchProvider;
}

/** Both arms are one trial: they share a search, and their answers are compared without being stored. */
export interface BakeoffTrial {
  case: RankedCase;
  round: number;
}
