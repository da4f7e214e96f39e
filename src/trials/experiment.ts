import { createHash } from "node:crypto";
import { readdirSync } from "node:fs";
import { FLAG, type Rule, rule, SIGNAL, TEXT, TEXTS, wholeNumber } from "../base/check-options.js";
import { digest } from "../base/digest.js";
import { ModelrigError } from "../base/errors.js";
import { packagePath } from "../base/package-path.js";
import type { RigConfig } from "../base/rig-config.js";
import { createModels } from "../models/create-models.js";
import { endpointSettings } from "../models/resolve-endpoint.js";
import { reportOn } from "../report/compare-runs.js";
import { formatNumber } from "../report/format.js";
import type { RunKind, SavedRun, Shard } from "../report/report.js";
import { type PrintedRun, readBaseline, renderJson } from "../report/saved-run.js";
import { isInShard, type RunRecord, runRecord } from "./run-record.js";
import { type Progress, runTrials, type TrialContext, type TrialResults } from "./run-trials.js";
import { type Settling, stagesOf } from "./settling.js";

/** One case in one arm. `round` counts its repeats from 0. */
export interface Trial<Case, Arm> {
  case: Case;
  arm: Arm;
  round: number;
}

/** What a run saw, for its experiment to score. */
export interface Observed<Case, Arm, Result> {
  /** This shard's cases. */
  cases: readonly Case[];
  /** One result for each round that ran, of the case at this position in `cases`. */
  results(position: number, arm: Arm): Result[];
  run: RunRecord;
  shard: SavedRun["shard"];
}

/** What to measure and how to score it. The runner adds shards, limits, retries, budgets, recordings and resuming. */
export interface Experiment<Case, Arm, Result, Run extends SavedRun> {
  kind: RunKind<Run>;
  /** Gives the providers and the folder for the run log. An experiment without one cannot be resumed. */
  project?: { config: RigConfig; stateDir: string };
  /** The files that were read, which a report must not replace. */
  files: readonly string[];
  /** Read once for a run. A generator lets a run that is too large be refused before its cases are all built. */
  cases: Iterable<Case>;
  arms: readonly Arm[];
  repeat: number;
  /** The most trials in one run, what they are called in the error, and how to get below the limit. */
  limit: { most: number; noun: string; remedy: string };
  /** Everything but the cases that decides the results. A run resumes, and shards merge, only if it is the same. */
  settings: unknown;
  /** The limits that judge the results. Shards must share them, but a resumed run may change them. */
  gates: unknown;
  /** Runner options that the experiment decides for itself. */
  overrides?: Pick<RunnerOptions, "concurrency" | "replay">;
  /** Present when the run should stop as soon as its gates are settled. */
  settling?: Settling<Case, Run>;
  /** A text that changes whenever the case does. */
  fingerprint(each: Case): string;
  /** Recordings are keyed by this, so it differs between rounds and must not change between releases. */
  trialId(trial: Trial<Case, Arm>): string;
  /** The result must survive JSON. A throw ends the whole run. */
  run(trial: Trial<Case, Arm>, context: TrialContext): Promise<Result>;
  /** A result that a transient fault spoiled is reported, but a resumed run tries it again. */
  isSpoiled?(result: Result): boolean;
  score(observed: Observed<Case, Arm, Result>): Run | Promise<Run>;
  /** Stores what should outlast the run, and returns a sentence that says what it did. */
  keep?(run: Run): string;
}

export type ExperimentFor<Run extends SavedRun> = Experiment<unknown, unknown, unknown, Run>;

export interface RunnerOptions {
  /** Trials at once. Default: 8. */
  concurrency?: number;
  /** Further attempts after a 429, a 5xx or a network fault. Default: 2. */
  retries?: number;
  budgetUsd?: number;
  /** A file to save the models' replies in. */
  record?: string;
  /** A file of saved replies to use in place of the models. */
  replay?: string;
  resume?: boolean;
  shard?: Shard;
}

/** The options that `evaluate`, `simulate` and `bakeoff` share. */
export interface ExperimentOptions extends RunnerOptions {
  /** The folder with rig.yaml. Default: `./modelrig`. */
  project?: string;
  /** Times to run each case. Default: 1. */
  repeat?: number;
  /** A saved run to compare with. A significant regression fails the run. */
  baseline?: string;
  signal?: AbortSignal;
}

/** An empty list would select nothing, or test nothing. */
export const NAMES = rule(
  "a list of one or more strings",
  TEXTS.refine((names) => names?.length !== 0),
);

export const RUNNER_DEFAULTS = { concurrency: 8, retries: 2 };

export const RUNNER_RULES = {
  concurrency: wholeNumber(1, 256),
  retries: wholeNumber(0, 10),
  budgetUsd: rule("a number of dollars", (value) => typeof value === "number" && value >= 0),
  record: TEXT,
  replay: TEXT,
  resume: FLAG,
  shard: rule("a part and the number of parts, such as { index: 2, count: 4 }", (value) => {
    const { index, count } = Object(value);
    return [index, count].every(Number.isInteger) && index >= 1 && index <= count;
  }),
} satisfies Record<keyof RunnerOptions, Rule>;

export const EXPERIMENT_RULES = {
  ...RUNNER_RULES,
  project: TEXT,
  repeat: wholeNumber(1, 100),
  baseline: TEXT,
  signal: SIGNAL,
} satisfies Record<keyof ExperimentOptions, Rule>;

/** Runs and scores an experiment. Call `finish` once the run is saved: until then its log can still resume it. */
export async function runExperiment<Case, Arm, Result, Run extends SavedRun>(
  experiment: Experiment<Case, Arm, Result, Run>,
  options: RunnerOptions & Progress & { signal?: AbortSignal } = {},
): Promise<{ run: Run; finish(): void }> {
  const { kind, project, arms, trialId, run, isSpoiled, settling } = experiment;
  const { shard, concurrency = RUNNER_DEFAULTS.concurrency, retries = RUNNER_DEFAULTS.retries } = options;
  if (settling && shard) {
    throw new ModelrigError(
      "options/invalid",
      "--until-settled cannot be used with --shard: no part sees the whole run.",
    );
  }
  const { cases, fingerprint } = takeCases(experiment, shard);
  const rounds = Array.from({ length: experiment.repeat }, (_, round) => round);
  // The arms take turns case by case, so a run that is cut short still compares them on the same cases.
  const trials = rounds.flatMap((round) => cases.flatMap((each) => arms.map((arm) => ({ case: each, arm, round }))));
  const providers = project?.config.providers ?? {};
  // The build's file names hold digests of its code, so they change with any prompt or detector.
  const build = readdirSync(packagePath("dist", "chunks")).sort();

  const indexOf = (position: number, arm: Arm, round: number) =>
    (round * cases.length + position) * arms.length + arms.indexOf(arm);
  const trialsOf = (positions: readonly number[]) =>
    rounds.flatMap((round) => positions.flatMap((position) => arms.map((arm) => indexOf(position, arm, round))));
  /** Scores the cases at these positions as if they were the whole run. */
  const score = (ran: TrialResults<Result>, positions: readonly number[], settled?: RunRecord["settled"]) =>
    experiment.score({
      cases: positions.map((position) => cases[position] as Case),
      results: (at, arm) => rounds.flatMap((round) => ran.results[indexOf(positions[at] as number, arm, round)] ?? []),
      run: { ...runRecord({ ...ran, results: trialsOf(positions).map((index) => ran.results[index]) }), settled },
      shard: shard && { index: shard.index, count: shard.count, plan: digest([fingerprint, experiment.gates]) },
    });

  const stages = settling && stagesOf(cases, settling.groupOf);
  let early: Run | undefined;
  async function isEnough(sofar: TrialResults<Result>, stage: number): Promise<boolean> {
    const positions = (stages ?? [])
      .slice(0, stage + 1)
      .flat()
      .sort((a, b) => a - b);
    const gates = settling?.settle(await score(sofar, positions));
    if (gates) early = await score(sofar, positions, { cases: positions.length, of: cases.length, gates });
    return gates !== undefined;
  }

  const ran = await runTrials(
    {
      kind: kind.kind,
      fingerprint: digest([fingerprint, shard, endpointSettings(providers, process.env), build]),
      ...{ trials, trialId, run, isSpoiled },
      stages: stages && { trials: stages.map(trialsOf), isEnough },
    },
    {
      ...{ ...options, concurrency, retries, ...experiment.overrides },
      models: createModels({ providers }),
      stateDir: project?.stateDir,
    },
  );
  return { run: early ?? (await score(ran, [...cases.keys()])), finish: ran.finish };
}

/** One shard's cases, and a fingerprint of the whole experiment. */
function takeCases<Case>(experiment: Experiment<Case, unknown, unknown, SavedRun>, shard: Shard | undefined) {
  const { kind, arms, repeat, limit, settings } = experiment;
  const hash = createHash("sha256").update(digest([settings, arms, repeat]));
  const cases: Case[] = [];
  let position = 0;
  for (const each of experiment.cases) {
    if (isInShard(position++, shard) && cases.push(each) * arms.length * repeat > limit.most) {
      const message = `This would make more than ${formatNumber(limit.most)} ${limit.noun}, the limit for one run.`;
      throw new ModelrigError(`${kind.kind}/too-many-${limit.noun}`, `${message} ${limit.remedy}`);
    }
    hash.update(experiment.fingerprint(each));
  }
  return { cases, fingerprint: hash.digest("hex") };
}

/** Runs an experiment for a caller of the library, and returns what `--format json` prints. */
export async function runQuietly<Run extends SavedRun>(
  experiment: ExperimentFor<Run>,
  options: ExperimentOptions,
): Promise<PrintedRun<Run>> {
  const { kind } = experiment;
  const baseline = options.baseline === undefined ? undefined : readBaseline(options.baseline, kind);
  const { run, finish } = await runExperiment(experiment, options).catch((error: unknown) => {
    // Like the rest of the library, this rejects with the signal's own reason.
    options.signal?.throwIfAborted();
    throw error;
  });
  const { report, comparison } = reportOn(kind, run, baseline);
  experiment.keep?.(run);
  finish();
  return JSON.parse(renderJson(run, report, comparison));
}
