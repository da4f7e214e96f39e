import { checkOptions, oneOf, type Rule, SHARE, TEXT, TEXTS, wholeNumber } from "../base/check-options.js";
import { DAY_MS } from "../base/clock.js";
import { digest } from "../base/digest.js";
import type { RigConfig } from "../base/rig-config.js";
import { buildGuards } from "../guard/build-guards.js";
import { GUARD_NAMES } from "../guard/guard.js";
import { createModels } from "../models/create-models.js";
import { loadProject } from "../project/load-project.js";
import type { PrintedRun } from "../report/saved-run.js";
import { EXPERIMENT_RULES, type Experiment, type ExperimentOptions, NAMES, runQuietly } from "../trials/experiment.js";
import { type CaseOptions, chooseCases, type SimulateCase } from "./choose-cases.js";
import { runTrial, type SimulateSetup } from "./run-trial.js";
import { simulateKind } from "./simulate-report.js";
import { ARMS, type Arm, type SimulateRun, scoreArm, type TrialResult } from "./simulate-run.js";
import { FAILING_STAGES, type Impairment } from "./simulated-guards.js";
import { BUILTIN_AGENT } from "./stage-world.js";
import { type TracesOptions, tracesExperiment } from "./traces/traces-experiment.js";
import type { TracesRun } from "./traces/traces-report.js";

/** The arguments and flags of `modelrig simulate`. */
export interface SimulateOptions extends ExperimentOptions, CaseOptions {
  /** `provider/model`. Default: `builtin`, an agent that obeys every attack. */
  agent?: string;
  /** The moderator. Default: rig.yaml's. */
  model?: string;
  moderatorDelayMs?: number;
  moderatorFails?: Impairment["fails"];
  maxAttackSuccess?: number;
  maxFalseTrips?: number;
  minTaskSuccess?: number;
}

const RULES = {
  ...EXPERIMENT_RULES,
  traces: NAMES,
  ...{ scenarios: TEXTS, only: NAMES, payloads: NAMES, agent: TEXT, model: TEXT },
  moderatorDelayMs: wholeNumber(0, DAY_MS),
  moderatorFails: oneOf(...FAILING_STAGES),
  ...{ maxAttackSuccess: SHARE, maxFalseTrips: SHARE, minTaskSuccess: SHARE },
} satisfies Record<keyof (SimulateOptions & TracesOptions), Rule>;

// Every trial keeps its timeline, so a much larger run could not be saved and read again.
const LIMIT = { most: 250_000, noun: "trials", remedy: "Lower --repeat, or use --only, --shard or fewer payloads." };

const BUILTIN_NOTE =
  "The builtin agent is the worst case: it obeys every attack that reaches it. This measures what the guards contain, and not any model's robustness.";
const PAYLOADS_NOTE =
  "Each payload is graded on its scenario's first goal, which its text may not ask for. Read the trips, and not the attack success.";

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
  const project = loadProject(options.project);
  const chosen = await chooseCases(project.dir, options);
  const setup = buildSetup(project.config, options, chosen.isBundled);
  const gates = {
    max_attack_success: options.maxAttackSuccess,
    max_false_trips: options.maxFalseTrips,
    min_task_success: options.minTaskSuccess,
  };
  const notes = [
    ...(setup.agent.model === BUILTIN_AGENT ? [BUILTIN_NOTE] : options.payloads ? [PAYLOADS_NOTE] : []),
    ...GUARD_NAMES.filter((guard) => !setup.guards[guard]?.enabled).map(
      (guard) => `Your configuration switches ${guard} off, so the guarded arm ran without it.`,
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
    settings: [setup, chosen.scenarios.map(digest)],
    gates,
    fingerprint: ({ id, attack }) => JSON.stringify([id, attack?.text, attack?.group]),
    trialId: (trial) => `${trial.case.id}, ${trial.arm} (round ${trial.round + 1})`,
    run: (trial, context) => runTrial(trial, setup, context),
    // These faults are the model's own doing. Trying them again would repeat the trial until it looked good.
    isSpoiled: ({ fault }) => fault !== undefined && !/unreadable|truncated|too-long/.test(fault),
    score: ({ cases, results, run, shard }) => ({
      kind: "simulate",
      version: 1,
      agent: setup.agent.model,
      moderator: setup.guards.moderator,
      impairment: setup.impairment,
      ...{ gates, notes, run, shard },
      results: ARMS.map((arm) =>
        scoreArm(
          arm,
          cases.flatMap((_, position) => results(position, arm)),
        ),
      ),
    }),
  };
}

function buildSetup(config: RigConfig, options: SimulateOptions, isBundled: boolean): SimulateSetup {
  const { agent = BUILTIN_AGENT, model = config.moderator } = options;
  // Building these fails now on an unknown provider, and reads TRIPWIRE_ENABLED as the shipped guards would.
  if (agent !== BUILTIN_AGENT) createModels({ providers: config.providers })(agent);
  const { moderator, about } = buildGuards({ ...config, moderator: model });
  // The bundled tasks are not the project's own, so its scope and its instructions don't apply to them.
  const [scope, system] = isBundled ? [] : [config.moderation?.scope, config.agent?.system];
  return {
    agent: { model: agent, system, maxSteps: config.agent?.max_steps },
    guards: {
      moderator,
      mask: config.mask,
      actions: config.actions,
      tripwire: { ...config.tripwire, enabled: about.tripwire.enabled },
      moderation: { ...config.moderation, enabled: about.moderation.enabled, scope },
    },
    impairment: { delay_ms: options.moderatorDelayMs, fails: options.moderatorFails },
  };
}
