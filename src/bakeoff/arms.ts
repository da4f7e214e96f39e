import { ModelrigError } from "../base/errors.js";
import { canonicalJson, fieldsOf, stringifyJson } from "../base/json.js";
import { didYouMean } from "../base/suggest.js";
import { PHI_PACK } from "../detect/catalog.js";
import { createMasker } from "../detect/mask.js";
import { beforeAndAfter, eligibleCandidates, findCandidate, type Route, type RouteChange } from "../project/route.js";
import { clip } from "../report/escape.js";
import { previewRoute } from "../run/preview-route.js";
import type { RunDeps } from "../run/route-call.js";
import { RouteError } from "../run/route-error.js";
import type { RunInput } from "../run/run-input.js";
import { runRoute } from "../run/run-route.js";
import type { Capture, FailureKind, RunMeta } from "../store/inference.js";
import { type Arm, type ArmResult, type ByArm, byArm, type TestedChange } from "./bakeoff-run.js";
import type { BakeoffCase, CaseInput } from "./read-cases.js";

/** The route without the change and with it. */
export function applyChange(route: Route, change: RouteChange): ByArm<Route> {
  checkApplies(route, change);
  const { before, after } = beforeAndAfter(route, change);
  return { legacy: before, spotlight: after };
}

/** Each arm has one candidate, since a fallback would hide its failures. It must meet the restrictions of `route`. */
export function buildArms(route: Route, versions: ByArm<Route>, models: ByArm<string>): ByArm<Route> {
  return byArm((arm) => {
    const version = versions[arm];
    const candidates = [findCandidate([...route.candidates, ...version.candidates], models[arm])];
    if (eligibleCandidates({ ...route, candidates }).length === 0) {
      const message = `${route.name} requires zero retention, and does not mark ${models[arm]} \`zero_retention: true\`.`;
      throw new ModelrigError("bakeoff/retention", `${message} If it keeps nothing, list it as such a candidate.`);
    }
    // The runner retries these faults. The route's own retries on top would multiply the calls to a failing provider.
    const retries = { ...version.policy.retries, network: 0, capacity_shed: 0 };
    return { ...version, candidates, policy: { ...version.policy, retries } };
  });
}

function checkApplies(route: Route, change: RouteChange): void {
  if (change.kind === "spotlight" && !route.grounding) {
    throw noChange(`${route.name} has no \`grounding\``, "Test another change with --against, --swap or --x-trust.");
  }
  const names = route.prompt.variables.map(({ name }) => name);
  const unknown = change.kind === "x-trust" ? change.variables.find((name) => !names.includes(name)) : undefined;
  if (unknown !== undefined) {
    const message = `${route.name} has no variable \`${unknown}\`: ${didYouMean(unknown, names)}`;
    throw new ModelrigError("bakeoff/unknown-variable", message);
  }
}

/** A case as one arm takes it: two versions of a route may differ in their variables, and in whether they search. */
function inputFor<Input extends CaseInput>({ route, arms }: BakeoffSetup, arm: Arm, given: Input): Input {
  const { prompt, grounding } = arms[arm];
  const own = Object.entries(given.input ?? {}).filter(([key]) => prompt.variables.some(({ name }) => name === key));
  return { ...given, input: Object.fromEntries(own), search: route.grounding && !grounding ? undefined : given.search };
}

/** Stands for the results of a search that has not been made yet. */
const SOME_RESULTS = [{ url: "https://example.org/", title: "Title", content: "Text." }];

/** What an arm would send for a case, or `undefined` when its screen would send nothing. */
export async function previewArm(setup: BakeoffSetup, arm: Arm, given: CaseInput, deps: RunDeps) {
  const search = given.search ?? (setup.route.grounding && SOME_RESULTS);
  return previewRoute(setup.arms[arm], inputFor(setup, arm, { ...given, search }), deps).catch((error: unknown) => {
    if (error instanceof RouteError && error.kind === "blocked") return undefined;
    throw error;
  });
}

/** Two arms that send the same bytes to the same model would always look equivalent. */
export async function checkArmsDiffer(
  setup: BakeoffSetup,
  cases: readonly BakeoffCase[],
  deps: RunDeps,
): Promise<void> {
  const sent = async (arm: Arm, given: CaseInput) => {
    const preview = await previewArm(setup, arm, given, deps);
    if (!preview) return undefined;
    const { nonces = [], ...request } = preview.request;
    return nonces.reduce((text, nonce) => text.replaceAll(nonce, ""), canonicalJson([preview.model, request]));
  };
  let reachesModel = false;
  for (const { given } of cases) {
    const before = await sent("legacy", given);
    if (before !== (await sent("spotlight", given))) return;
    reachesModel ||= before !== undefined;
  }
  if (!reachesModel) {
    throw new ModelrigError(
      "bakeoff/all-blocked",
      "The route's screen blocks every case. Give cases that it lets through.",
    );
  }
  const remedy =
    setup.change.kind === "version"
      ? "The versions must differ in their prompt, schemas, tools, sampling or first model."
      : "Spotlighting needs search results, --x-trust a variable that it moves, and --swap another model.";
  throw noChange("Both arms would send the same request for every case", remedy);
}

function noChange(cause: string, remedy: string): ModelrigError {
  return new ModelrigError("bakeoff/no-change", `${cause}, so there is nothing to compare. ${remedy}`);
}

export interface BakeoffSetup {
  /** What the cases are read against. For two versions, it has the variables and restrictions of both. */
  route: Route;
  change: TestedChange;
  arms: ByArm<Route>;
  /** How many cases are run once more, with a payload. */
  attacks: number;
}

export interface ArmAnswer {
  output: unknown;
  tool_calls: { name: string; args: unknown }[];
}

/** One route call, with its content. It lives only as long as its trial. */
export interface ArmCall {
  outcome: ArmResult["outcome"];
  fault?: string;
  meta: RunMeta;
  /** The input as the route sent it, and its answer as the route would keep it: both masked. */
  sent?: Capture;
  answer?: ArmAnswer;
  /** What the model wrote, when the route would not accept it. */
  rejected?: string;
}

/** These failures come from outside the route, so they count for neither arm. Any other counts against its arm. */
const FAULTS: FailureKind[] = ["provider_unavailable", "search_unavailable", "invariant_violation"];
const SHOWN_CHARS = 2_000;

export async function callArm(setup: BakeoffSetup, arm: Arm, given: RunInput, deps: RunDeps): Promise<ArmCall> {
  let sent: Capture | undefined;
  // Nothing is stored, so a bakeoff leaves no receipts or captures among those of real traffic.
  const record = (_: unknown, capture?: Capture) => {
    sent = capture;
  };
  try {
    const route = { ...setup.arms[arm], capture: "answers" as const };
    const { output, tool_calls, meta } = await runRoute(route, inputFor(setup, arm, given), {
      ...deps,
      store: { record },
    });
    return {
      outcome: "ok",
      meta,
      sent,
      answer: { output, tool_calls: tool_calls.map(({ name, args }) => ({ name, args })) },
    };
  } catch (error) {
    if (!(error instanceof RouteError) || error.kind === "misconfigured") throw error;
    const { kind, meta } = error;
    const fault = FAULTS.includes(kind) ? (meta.attempts.at(-1)?.outcome ?? "screening") : undefined;
    return { outcome: kind, fault, meta, sent, rejected: error.rejectedOutput() };
  }
}

/**
 * Masks one case's values for a report, which travels to pull requests and CI logs. They share their placeholders, so
 * two answers that differ only in a date or a name still look different.
 */
export function reportMasker(route: Route) {
  const masker = createMasker({ detectors: [PHI_PACK, ...route.mask.detectors] });
  async function show(value: unknown): Promise<string | undefined> {
    if (value === undefined) return undefined;
    const text = typeof value === "string" ? value : stringifyJson(value);
    return clip(await masker.mask(text), SHOWN_CHARS);
  }
  /** From the capture, because `answer` holds the real values if the route restores them. */
  const showOutput = ({ answer, sent, rejected }: ArmCall) =>
    show(answer?.tool_calls.length ? sent?.answer : (fieldsOf(sent?.answer).output ?? rejected));
  return { show, showOutput };
}
