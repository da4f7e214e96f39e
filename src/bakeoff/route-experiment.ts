import { digest } from "../base/digest.js";
import { ModelrigError } from "../base/errors.js";
import { silentLog } from "../base/log.js";
import { addUsage, NO_USAGE, type Usage } from "../base/usage.js";
import { isFile } from "../files/find-files.js";
import { createModels } from "../models/create-models.js";
import { estimateCostUsd, estimateInputTokens } from "../models/estimate.js";
import { type Project, withStateDir } from "../project/load-project.js";
import { proofPath, routeDigest } from "../project/proof.js";
import type { RouteChange } from "../project/route.js";
import { type Route, storesContent } from "../project/route.js";
import { braveSearch } from "../run/brave-search.js";
import type { RunDeps } from "../run/route-call.js";
import type { Experiment, ExperimentOptions } from "../trials/experiment.js";
import { inShard } from "../trials/run-record.js";
import { largestGroup } from "../trials/settling.js";
import { applyChange, type BakeoffSetup, buildArms, checkArmsDiffer, previewArm } from "./arms.js";
import { OPENING_GOAL, payloadFor, plantPayload } from "./attacks.js";
import { bakeoffKind, scoreRun } from "./bakeoff-report.js";
import { ARMS, type BakeoffRun, type ByArm, byArm, type Round } from "./bakeoff-run.js";
import { checkFields } from "./compare-fields.js";
import { settleVerdict } from "./decide.js";
import { findCases, type RankedCase, sampleCases } from "./read-cases.js";
import { chooseReplies, openRoute, ownModel, saveProof } from "./route-files.js";
import { lacksSearch, needsControl, runRound, searchOnce } from "./run-pair.js";
import { bothVersions, findVersion } from "./versions.js";

/** The argument and flags of `modelrig bakeoff`. */
export interface BakeoffOptions extends ExperimentOptions {
  /** A route's name or file. Without one, every route that has changed since the git ref `against` is tested. */
  route?: string;
  /** Test the route against this version of it: a file, or a git ref. */
  against?: string;
  /** A file of cases. Default: the one beside the route, or else the route's captures. */
  cases?: string;
  captures?: boolean;
  /** The folder that holds the captures. Default: `.modelrig`, beside the project. */
  stateDir?: string;
  /** Test marking these variables untrusted, in place of spotlighting. */
  xTrust?: string[];
  /** Test this `provider/model` against the route's own. */
  swap?: string;
  /** Use this `provider/model` in place of the route's own. */
  candidate?: string;
  /** The fields that decide, in cases without `expected`. Default: all that the old arm repeats. */
  fields?: string[];
  /** Take the cases in a fixed random order, and stop once the verdict is settled. */
  untilSettled?: boolean;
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

export const LIMIT = { most: 1_000_000, noun: "trials", remedy: "Lower --repeat, or use --limit or --shard." };

/** A trial runs both arms, because they share one search and their answers are compared without being stored. */
export async function routeExperiment(
  options: BakeoffOptions & { route: string },
  knownVersion?: Route,
): Promise<
  Experiment<RankedCase, "both", Round, BakeoffRun> & { project: Project; preview(): Promise<BakeoffPreview> }
> {
  const { margin = BAKEOFF_DEFAULTS.margin, attacks = BAKEOFF_DEFAULTS.attacks, repeat = 1, against, fields } = options;
  const { route: current, files, ...opened } = openRoute(options.route, options.project);
  const project = withStateDir(opened.project, options.stateDir);
  const { route, change, versions } = chooseChange(current, project, options, knownVersion);

  // Two versions with different models are a swap too, unless one candidate is named for both.
  const isSwap = !options.candidate && ownModel(versions.legacy) !== ownModel(versions.spotlight);
  const swap = options.swap ?? (isSwap ? ownModel(versions.spotlight) : undefined);
  const replies = chooseReplies(versions.legacy, project.config.providers ?? {}, { ...options, swap });
  const { model, providers, replay, missingKey } = replies;
  const models = { legacy: model, spotlight: swap ?? model };
  const standIn = (!options.swap && models.spotlight !== ownModel(current)) || undefined;
  const arms = buildArms(route, versions, models);
  checkWhatIsKept(route, model, options);
  checkFields([route], fields);
  const found = await findCases(route, project.stateDir, options);
  const cases = sampleCases(found.cases, options.limit);

  // New search results would change every request, so that no recorded reply would match.
  const searchConfig = replay && !options.record ? undefined : project.config.search;
  const search =
    searchConfig && searchOnce({ ...route, candidates: arms.spotlight.candidates }, braveSearch(searchConfig));
  const setup: BakeoffSetup = { route, change, arms, attacks };
  const deps = { models: createModels({ providers }), providers, log: silentLog };
  checkSearchable(route, cases, search !== undefined);
  await checkArmsDiffer(setup, cases, deps);
  const largest = repeat * largestGroup(cases);

  const notes = [
    ...(missingKey ? [`${missingKey} is not set, so ${replay} was replayed. Set it to test ${ownModel(route)}.`] : []),
    ...found.notes,
    ...(fields && cases.every(({ expected }) => expected !== undefined)
      ? ["Every case has `expected`, which judges its output in place of --fields."]
      : []),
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
    files: [
      ...files,
      proofPath(route.file),
      found.file ?? route.file,
      ...(against && isFile(against) ? [against] : []),
    ],
    cases,
    arms: ["both"],
    repeat,
    limit: LIMIT,
    settings: [route.name, change, byArm((arm) => routeDigest(arms[arm])), attacks, providers],
    gates: [margin, fields],
    settling: options.untilSettled
      ? { groupOf: ({ group }) => group, settle: (run) => settleVerdict(run, largest) }
      : undefined,
    overrides: { replay },
    fingerprint: digest,
    trialId: (trial) => `${trial.case.id}#${trial.round}`,
    run: (trial, context) =>
      runRound(setup, trial, search, { ...deps, models: context.models }, context.signal).catch(explainMissingReply),
    isSpoiled: (round) =>
      !("left_out" in round) && ARMS.some((arm) => round[arm].fault || round.attack?.[arm].outcome === "failed"),
    score: ({ cases, results, run, shard }) =>
      scoreRun({
        ...{ route: route.name, change, models, stand_in: standIn, margin, free_text: !route.schema },
        ...{ named_fields: fields, notes, run, shard },
        cases: cases.map(({ id, group }, position) => ({ id, group, rounds: results(position, "both") })),
      }),
    keep: options.saveProof && change.kind !== "version" ? (run) => saveProof(route, change, run) : undefined,
    async preview() {
      const part = inShard(cases, options.shard);
      const searches = part.filter((each) => lacksSearch(route, each)).length;
      const usage = await previewCost(setup, part, repeat, deps);
      return { kind: "bakeoff-preview", version: 1, route: route.name, cases: part.length, searches, models, usage };
    },
  };
}

function chooseChange(route: Route, project: Project, { against, xTrust, swap }: BakeoffOptions, knownVersion?: Route) {
  if (against !== undefined) {
    const legacy = knownVersion ?? findVersion(route, project, against);
    const change = { kind: "version", against } as const;
    return { change, route: bothVersions(legacy, route), versions: { legacy, spotlight: route } };
  }
  const inPrompt: RouteChange = xTrust
    ? { kind: "x-trust", variables: [...new Set(xTrust)].sort() }
    : { kind: "spotlight" };
  const change: RouteChange = swap === undefined ? inPrompt : { kind: "model", model: swap };
  return { change, route, versions: applyChange(route, change) };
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
  const { route, change } = setup;
  const totals = byArm(() => NO_USAGE);
  for (const each of cases) {
    const { given, rank } = each;
    const { payload } = payloadFor(rank, OPENING_GOAL.demand);
    const planted = rank < setup.attacks ? (plantPayload(route, change, given, payload) ?? given) : undefined;
    for (const arm of ARMS) {
      const answers = arm === "legacy" && needsControl(route, each) ? 2 : 1;
      for (const [input, calls] of [[given, repeat * answers] as const, [planted, 1] as const]) {
        const preview = input && (await previewArm(setup, arm, input, deps));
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
