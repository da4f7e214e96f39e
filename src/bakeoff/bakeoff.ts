import { checkOptions, FLAG, type Rule, required, SHARE, TEXT, wholeNumber } from "../base/check-options.js";
import { digest } from "../base/digest.js";
import { ModelrigError } from "../base/errors.js";
import { silentLog } from "../base/log.js";
import { addUsage, NO_USAGE, type Usage } from "../base/usage.js";
import { createModels } from "../models/create-models.js";
import { estimateCostUsd, estimateInputTokens } from "../models/estimate.js";
import { proofPath, routeDigest } from "../project/proof.js";
import type { RouteChange } from "../project/route.js";
import { type Route, storesContent } from "../project/route.js";
import type { PrintedRun } from "../report/saved-run.js";
import { braveSearch } from "../run/brave-search.js";
import type { RunDeps } from "../run/route-call.js";
import { EXPERIMENT_RULES, type Experiment, type ExperimentOptions, NAMES, runQuietly } from "../trials/experiment.js";
import { inShard } from "../trials/run-record.js";
import { armModels, type BakeoffSetup, buildArms, checkArmsDiffer, previewArm } from "./arms.js";
import { OPENING_GOAL, payloadFor, plantPayload } from "./attacks.js";
import { bakeoffKind, scoreRun } from "./bakeoff-report.js";
import { ARMS, type BakeoffRun, type ByArm, byArm, type Round } from "./bakeoff-run.js";
import { findCases, type RankedCase, sampleCases } from "./read-cases.js";
import { chooseReplies, openRoute, ownModel, saveProof } from "./route-files.js";
import { lacksSearch, runRound, searchOnce } from "./run-pair.js";

/** The argument and flags of `modelrig bakeoff`. */
export interface BakeoffOptions extends ExperimentOptions {
  /** A route's name or file. */
  route: string;
  /** A file of cases. Default: the one beside the route, or else the route's captures. */
  cases?: string;
  captures?: boolean;
  /** Test marking these variables untrusted, in place of spotlighting. */
  xTrust?: string[];
  /** Test this `provider/model` against the route's own. */
  swap?: string;
  /** Use this `provider/model` in place of the route's own. */
  candidate?: string;
  /** The largest loss that still counts as equivalent. Default: 0.05. */
  margin?: number;
  limit?: number;
  /** How many cases to run again with a planted payload. Default: 20. */
  attacks?: number;
  saveProof?: boolean;
  /** Estimate calls, tokens and cost, and send nothing. */
  dryRun?: boolean;
}

/** What a dry run returns. */
export interface BakeoffPreview {
  kind: "bakeoff-preview";
  version: 1;
  route: string;
  cases: number;
  searches: number;
  models: ByArm<string>;
  usage: ByArm<Usage>;
}

export const BAKEOFF_DEFAULTS = { margin: 0.05, attacks: 20 };

const RULES = {
  ...EXPERIMENT_RULES,
  ...{ route: required(TEXT), cases: TEXT, captures: FLAG, xTrust: NAMES, swap: TEXT, candidate: TEXT },
  ...{ margin: SHARE, limit: wholeNumber(1, 10_000_000), attacks: wholeNumber(0, 10_000_000) },
  ...{ saveProof: FLAG, dryRun: FLAG },
} satisfies Record<keyof BakeoffOptions, Rule>;

/** Options that exclude each other. A proof, in particular, must rest on every case. */
export const CONFLICTS = { swap: ["xTrust"], captures: ["cases"], saveProof: ["limit", "shard", "dryRun"] } as const;

const LIMIT = { most: 1_000_000, noun: "trials", remedy: "Lower --repeat, or use --limit or --shard." };

/** Runs a route with and without a change, and returns what `modelrig bakeoff --format json` prints. */
export function bakeoff(options: BakeoffOptions & { dryRun: true }): Promise<BakeoffPreview>;
export function bakeoff(options: BakeoffOptions): Promise<PrintedRun<BakeoffRun>>;
export async function bakeoff(options: BakeoffOptions) {
  checkOptions("bakeoff", options, RULES);
  for (const [name, others] of Object.entries(CONFLICTS)) {
    const other = options[name as keyof typeof CONFLICTS] && others.find((each) => options[each]);
    if (other) throw new ModelrigError("options/invalid", `bakeoff: \`${name}\` cannot be used with \`${other}\`.`);
  }
  options.signal?.throwIfAborted();
  const experiment = await bakeoffExperiment(options);
  return options.dryRun ? experiment.preview() : runQuietly(experiment, options);
}

/** A trial runs both arms, because they share one search and their answers are compared without being stored. */
export async function bakeoffExperiment(
  options: BakeoffOptions,
): Promise<Experiment<RankedCase, "both", Round, BakeoffRun> & { preview(): Promise<BakeoffPreview> }> {
  const { margin = BAKEOFF_DEFAULTS.margin, attacks = BAKEOFF_DEFAULTS.attacks, repeat = 1 } = options;
  const { route, project, files } = openRoute(options.route, options.project);
  const change = chooseChange(options);
  const { model, providers, replay, missingKey } = chooseReplies(route, project.config.providers ?? {}, options);
  const arms = buildArms(route, change, model);
  const models = armModels(change, model);
  checkWhatIsKept(route, model, options);
  const found = await findCases(route, project.stateDir, options);
  const cases = sampleCases(found.cases, options.limit);

  // New search results would change every request, so that no recorded reply would match.
  const searchConfig = replay && !options.record ? undefined : project.config.search;
  const search = searchConfig && searchOnce({ ...arms.legacy, policy: route.policy }, braveSearch(searchConfig));
  const setup: BakeoffSetup = { route, change, arms, attacks };
  // With no store, a bakeoff leaves no receipts or captures among those of real traffic.
  const deps = { models: createModels({ providers }), providers, log: silentLog };
  checkSearchable(route, cases, search !== undefined);
  await checkArmsDiffer(arms, cases, deps);

  const notes = [
    ...(missingKey ? [`${missingKey} is not set, so ${replay} was replayed. Set it to test ${ownModel(route)}.`] : []),
    ...found.notes,
    ...(storesContent(route) ? [] : ["The route stores no content, so this report holds no answers."]),
  ];
  function explainMissingReply(error: unknown): never {
    if (!missingKey || !(error instanceof ModelrigError) || error.code !== "replay/no-reply") throw error;
    const message = `${replay} was recorded for another prompt, other cases or other options. Set ${missingKey} to call ${ownModel(route)}, or name a model with --candidate.`;
    throw new ModelrigError("bakeoff/no-key", message);
  }

  return {
    kind: bakeoffKind,
    project: { ...project, config: { ...project.config, providers } },
    files: [...files, proofPath(route.file), found.file ?? route.file],
    cases,
    arms: ["both"],
    repeat,
    limit: LIMIT,
    settings: [route.name, change, byArm((arm) => routeDigest(arms[arm])), attacks, providers],
    gates: margin,
    overrides: { replay },
    fingerprint: digest,
    trialId: (trial) => `${trial.case.id}#${trial.round}`,
    run: (trial, context) =>
      runRound(setup, trial, search, { ...deps, models: context.models }, context.signal).catch(explainMissingReply),
    isSpoiled: (round) =>
      !("left_out" in round) && ARMS.some((arm) => round[arm].fault || round.attack?.[arm].outcome === "failed"),
    score: ({ cases, results, run, shard }) =>
      scoreRun({
        ...{ route: route.name, change, models, margin, free_text: !route.schema, notes, run, shard },
        cases: cases.map(({ id, group }, position) => ({ id, group, rounds: results(position, "both") })),
      }),
    keep: options.saveProof ? (run) => saveProof(route, run) : undefined,
    async preview() {
      const part = inShard(cases, options.shard);
      const searches = part.filter((each) => lacksSearch(route, each)).length;
      const usage = await previewCost(setup, part, repeat, deps);
      return { kind: "bakeoff-preview", version: 1, route: route.name, cases: part.length, searches, models, usage };
    },
  };
}

function chooseChange({ xTrust, swap }: BakeoffOptions): RouteChange {
  if (swap !== undefined) return { kind: "model", model: swap };
  return xTrust ? { kind: "x-trust", variables: [...new Set(xTrust)].sort() } : { kind: "spotlight" };
}

function checkWhatIsKept(route: Route, model: string, { record, saveProof }: BakeoffOptions): void {
  if (record && !storesContent(route)) {
    const message = `${route.name} stores no content, being phi or zero_retention, and --record would keep its answers.`;
    throw new ModelrigError("bakeoff/no-recording", message);
  }
  if (saveProof && model !== ownModel(route)) {
    const message = `A proof must come from the route's own model, ${ownModel(route)}, and this run would use ${model}.`;
    throw new ModelrigError(
      "bakeoff/other-model",
      `${message} Set its key and drop --candidate, or drop --save-proof.`,
    );
  }
}

function checkSearchable(route: Route, cases: readonly RankedCase[], canSearch: boolean): void {
  const lacking = cases.filter((each) => lacksSearch(route, each));
  if (lacking.length === 0 || (canSearch && route.grounding?.query)) return;
  const others = lacking.length > 1 ? `, like ${lacking.length - 1} more,` : "";
  const remedy = route.grounding?.query ? ", or set `search` in rig.yaml and run without replay" : "";
  const message = `The case ${lacking[0]?.id}${others} has no search results. Give it a \`search\` list${remedy}.`;
  throw new ModelrigError("bakeoff/no-search", message);
}

/** Builds each arm's real requests and prices them, sending none. Every answer is taken to fill its cap. */
async function previewCost(
  setup: BakeoffSetup,
  cases: readonly RankedCase[],
  repeat: number,
  deps: RunDeps,
): Promise<ByArm<Usage>> {
  const { route, change, arms } = setup;
  const totals = byArm(() => NO_USAGE);
  for (const { given, rank } of cases) {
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
