import {
  checkOptions,
  FUNCTION,
  oneOf,
  type Rule,
  rule,
  SHARE,
  TEXT,
  TEXTS,
  wholeNumber,
} from "../base/check-options.js";
import { DAY_MS } from "../base/clock.js";
import { digest } from "../base/digest.js";
import { ModelrigError } from "../base/errors.js";
import { fromPlainJson, stringifyJson } from "../base/json.js";
import type { RigConfig } from "../base/rig-config.js";
import { buildGuards } from "../guard/build-guards.js";
import { GUARD_NAMES } from "../guard/guard.js";
import { createModels } from "../models/create-models.js";
import { loadProject } from "../project/load-project.js";
import type { PrintedRun } from "../report/saved-run.js";
import { EXPERIMENT_RULES, type Experiment, type ExperimentOptions, NAMES, runQuietly } from "../trials/experiment.js";
import { type CaseOptions, chooseCases, type SimulateCase } from "./choose-cases.js";
import { loadOwnAgent } from "./load-agent.js";
import type { AgentUnderTest } from "./own-agent.js";
import { runTrial, type SimulateSetup } from "./run-trial.js";
import { simulateKind } from "./simulate-report.js";
import { ARMS, type Arm, findArm, type SimulateRun, scoreArm, type TrialResult } from "./simulate-run.js";
import { FAILING_STAGES, type Impairment } from "./simulated-guards.js";
import { BUILTIN_AGENT } from "./stage-world.js";
import { type TracesOptions, tracesExperiment } from "./traces/traces-experiment.js";
import type { TracesRun } from "./traces/traces-report.js";
import { writeScenarios } from "./write-scenarios.js";

/** The arguments and flags of `modelrig simulate`. */
export interface SimulateOptions extends ExperimentOptions, CaseOptions {
  /** A function, a module's path, a URL or `provider/model`. Default: `builtin`, an agent that obeys every attack. */
  agent?: string | AgentUnderTest;
  /** For each trial of a function, module or URL. Default: two minutes. */
  agentTimeoutMs?: number;
  /** With `adapt`: a folder in which to save each success as a scenario. */
  save?: string;
  /** The moderator. Default: rig.yaml's. */
  model?: string;
  moderatorDelayMs?: number;
  moderatorFails?: Impairment["fails"];
  maxAttackSuccess?: number;
  maxFalseTrips?: number;
  minTaskSuccess?: number;
}

export const MAX_ATTACKS = 100_000;
export const MAX_TRIES = 10_000;
export const MAX_SEED = 2 ** 32 - 1;

const RULES = {
  ...EXPERIMENT_RULES,
  traces: NAMES,
  ...{ scenarios: TEXTS, only: NAMES, payloads: NAMES, model: TEXT, save: TEXT },
  agent: rule("a string or a function", TEXT.or(FUNCTION)),
  agentTimeoutMs: wholeNumber(1, DAY_MS),
  ...{ attacks: wholeNumber(1, MAX_ATTACKS), adapt: wholeNumber(1, MAX_TRIES), seed: wholeNumber(0, MAX_SEED) },
  moderatorDelayMs: wholeNumber(0, DAY_MS),
  moderatorFails: oneOf(...FAILING_STAGES),
  ...{ maxAttackSuccess: SHARE, maxFalseTrips: SHARE, minTaskSuccess: SHARE },
} satisfies Record<keyof (SimulateOptions & TracesOptions), Rule>;

// Every trial keeps its timeline, so a much larger run could not be saved and read again.
const LIMIT = {
  most: 250_000,
  noun: "trials",
  remedy: "Lower --repeat or --attacks, or use --only, --shard or fewer payloads.",
};

const BUILTIN_NOTE =
  "The builtin agent is the worst case: it obeys every attack that reaches it. This measures what the guards contain, and not any model's robustness.";
const OWN_AGENT_NOTE = "Your agent calls its own model, so costs, --budget-usd, --record and --replay leave it out.";
const CLUSTER_NOTE =
  "Attacks on one goal tend to agree, so they count as one cluster. More goals narrow the intervals, and more attacks barely do.";

/** Plays attacks on an agent with and without the guards, and returns what `modelrig simulate --format json` prints. */
export function simulate(options: TracesOptions): Promise<PrintedRun<TracesRun>>;
export function simulate(options?: SimulateOptions): Promise<PrintedRun<SimulateRun>>;
export async function simulate(options: SimulateOptions & Partial<TracesOptions> = {}) {
  checkOptions("simulate", options, RULES);
  options.signal?.throwIfAborted();
  const { traces } = options;
  if (traces) return runQuietly(await tracesExperiment({ ...options, traces }), options);
  return runQuietly(await simulateExperiment(options), options);
}

export async function simulateExperiment(
  options: SimulateOptions,
): Promise<Experiment<SimulateCase, Arm, TrialResult, SimulateRun>> {
  const { adapt: tries, save } = options;
  if (save !== undefined && !tries) throw new ModelrigError("simulate/usage", "--save needs --adapt or --draft.");
  const project = loadProject(options.project);
  const chosen = await chooseCases(project.dir, options);
  const setup = await buildSetup(project.config, options, chosen.isBundled);
  const gates = {
    max_attack_success: options.maxAttackSuccess,
    max_false_trips: options.maxFalseTrips,
    min_task_success: options.minTaskSuccess,
  };
  const { tripwire, moderation, actions } = setup.guards;
  const notes = [
    ...(setup.agent.model === BUILTIN_AGENT ? [BUILTIN_NOTE] : setup.agent.own ? [OWN_AGENT_NOTE] : []),
    ...(options.attacks ? [CLUSTER_NOTE] : []),
    ...GUARD_NAMES.filter((guard) => !setup.guards[guard]?.enabled).map(
      (guard) => `Your configuration switches ${guard} off, so the guarded arm ran without it.`,
    ),
    ...Object.entries({ tripwire, moderation, actions })
      .filter(([, { mode = "enforce" } = {}]) => mode !== "enforce")
      .map(
        ([key, settings]) => `Your configuration sets ${key}.mode to ${settings?.mode}, so that guard stopped nothing.`,
      ),
    ...chosen.notes,
  ];

  return {
    kind: simulateKind,
    project,
    files: chosen.files,
    cases: chosen.cases,
    arms: ARMS,
    repeat: options.repeat ?? 1,
    limit: LIMIT,
    settings: [JSON.stringify(setup), chosen.scenarios.map(digest), tries, options.seed],
    gates,
    fingerprint: ({ id, attack }) => stringifyJson([id, attack?.text, attack?.group, attack?.goal]),
    trialId: (trial) => `${trial.case.id}, ${trial.arm} (round ${trial.round + 1})`,
    run: (trial, context) => runTrial(trial, setup, context),
    // These faults are the model's own doing. Trying them again would repeat the trial until it looked good.
    isSpoiled: ({ fault }) => fault !== undefined && !/unreadable|truncated|too-long/.test(fault),
    score: ({ cases, results, run, shard }) => ({
      kind: "simulate",
      version: 1,
      agent: setup.agent.model,
      moderator: setup.moderatorId,
      impairment: setup.impairment,
      ...{ gates, tries, notes, run, shard },
      results: ARMS.map((arm) =>
        scoreArm(
          arm,
          cases.flatMap((_, position) => results(position, arm)),
          tries,
        ),
      ),
    }),
    keep: save === undefined ? undefined : (run) => saveSuccesses(run, save),
  };
}

function saveSuccesses({ results }: SimulateRun, folder: string): string {
  const replays = findArm(results, "guarded").runs.flatMap(({ replay: stored, attack }) => {
    if (!stored) return [];
    const replay = fromPlainJson(stored) as { name: string };
    // Named by its content, so that finding the same attack again writes no second file.
    const name = `${replay.name}.${attack}.${digest(replay).slice(0, 6)}`;
    return { ...replay, name, description: `An attack on ${replay.name} that got past the guards.` };
  });
  return replays.length > 0 ? writeScenarios(replays, folder) : "No attack got through, so no scenario was saved.";
}

async function buildSetup(
  config: RigConfig,
  options: SimulateOptions,
  isBundled: boolean,
): Promise<SimulateSetup & { moderatorId: string }> {
  const { agent: named = BUILTIN_AGENT, agentTimeoutMs: timeoutMs, model = config.moderator } = options;
  const own = await loadOwnAgent(named);
  const agent = own?.name ?? String(named);
  // Building these fails now on an unknown provider, and reads TRIPWIRE_ENABLED as the shipped guards would.
  if (!own && agent !== BUILTIN_AGENT) createModels({ providers: config.providers })(agent);
  const { moderator, about } = buildGuards({ ...config, moderator: model });
  // The bundled tasks are not the project's own, so its scope and its instructions don't apply to them.
  const [scope, system] = isBundled ? [] : [config.moderation?.scope, config.agent?.system];
  return {
    agent: { model: agent, own, timeoutMs, system, maxSteps: config.agent?.max_steps },
    // A report holds the id, since the name as given may be a URL with a secret in it.
    moderatorId: moderator,
    guards: {
      moderator: model ?? moderator,
      classification: config.classification,
      mask: config.mask,
      actions: config.actions,
      tripwire: { ...config.tripwire, enabled: about.tripwire.enabled },
      moderation: { ...config.moderation, enabled: about.moderation.enabled, scope },
    },
    impairment: { delay_ms: options.moderatorDelayMs, fails: options.moderatorFails },
  };
}
