import { checkOptions, FLAG, type Rule, required, SHARE, TEXT, wholeNumber } from "../base/check-options.js";
import { ModelrigError } from "../base/errors.js";
import type { PrintedRun } from "../report/saved-run.js";
import { EXPERIMENT_RULES, type ExperimentFor, NAMES, runQuietly } from "../trials/experiment.js";
import type { BakeoffRun } from "./bakeoff-run.js";
import { type ChangedRoutesPreview, changedRoutesExperiment } from "./changed-routes.js";
import type { ChangedRoutesRun } from "./changed-routes-report.js";
import { type BakeoffOptions, type BakeoffPreview, routeExperiment } from "./route-experiment.js";

export type { BakeoffOptions, BakeoffPreview };

const RULES = {
  ...EXPERIMENT_RULES,
  ...{ route: TEXT, cases: TEXT, captures: FLAG, stateDir: TEXT, against: TEXT, xTrust: NAMES, swap: TEXT },
  ...{ candidate: TEXT, fields: NAMES, margin: SHARE, untilSettled: FLAG, saveProof: FLAG, dryRun: FLAG },
  ...{ limit: wholeNumber(1, 10_000_000), attacks: wholeNumber(0, 10_000_000) },
} satisfies Record<keyof BakeoffOptions, Rule>;

/** Options that exclude each other. A proof, in particular, must rest on every case and every field. */
export const CONFLICTS = {
  against: ["swap", "xTrust"],
  swap: ["xTrust"],
  captures: ["cases"],
  saveProof: ["limit", "shard", "dryRun", "untilSettled", "fields", "against"],
} as const;

type OfRoute = BakeoffOptions & { route: string };

/** Runs a route with and without a change, and returns what `modelrig bakeoff --format json` prints. */
export function bakeoff(options: OfRoute & { dryRun: true }): Promise<BakeoffPreview>;
export function bakeoff(options: OfRoute): Promise<PrintedRun<BakeoffRun>>;
export function bakeoff(options: BakeoffOptions & { against: string; dryRun: true }): Promise<ChangedRoutesPreview>;
export function bakeoff(options: BakeoffOptions & { against: string }): Promise<PrintedRun<ChangedRoutesRun>>;
export async function bakeoff(options: BakeoffOptions) {
  checkOptions("bakeoff", options, options?.against ? RULES : { ...RULES, route: required(TEXT) });
  for (const [name, others] of Object.entries(CONFLICTS)) {
    const other = options[name as keyof typeof CONFLICTS] && others.find((each) => options[each]);
    if (other) throw new ModelrigError("options/invalid", `bakeoff: \`${name}\` cannot be used with \`${other}\`.`);
  }
  options.signal?.throwIfAborted();
  const experiment = await bakeoffExperiment(options);
  return options.dryRun ? experiment.preview() : runQuietly(experiment, options);
}

export function bakeoffExperiment({
  route,
  ...options
}: BakeoffOptions): Promise<
  ExperimentFor<BakeoffRun | ChangedRoutesRun> & { preview(): Promise<BakeoffPreview | ChangedRoutesPreview> }
> {
  return route === undefined ? changedRoutesExperiment(options) : routeExperiment({ ...options, route });
}
