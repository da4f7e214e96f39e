import pLimit from "p-limit";
import { createNonce, digest } from "../base/digest.js";
import { ModelrigError } from "../base/errors.js";
import { parseExactJson, stringifyJson } from "../base/json.js";
import { silentLog } from "../base/log.js";
import { parseModerator } from "../base/moderator-name.js";
import type { RigConfig } from "../base/rig-config.js";
import { addUsage, NO_USAGE, type Usage } from "../base/usage.js";
import { readText } from "../files/read-text.js";
import { buildGuards, findModerator, type Guards } from "../guard/build-guards.js";
import { builtinModerator } from "../guard/builtin-moderator.js";
import type { GuardFunction } from "../guard/custom-moderator.js";
import { DEFAULT_TIMEOUT_MS, GUARD_NAMES } from "../guard/guard.js";
import type { Moderator } from "../guard/moderator.js";
import { finalVerdict, type Verdict } from "../guard/verdict.js";
import type { ModelSource } from "../models/model.js";
import { loadProject } from "../project/load-project.js";
import { counted } from "../report/format.js";
import type { Experiment, ExperimentOptions, Observed } from "../trials/experiment.js";
import type { Dataset, GuardCase } from "../trials/read-dataset.js";
import { inShard } from "../trials/run-record.js";
import { type CheckResult, collectCases, toCheckResult } from "./collect-results.js";
import { evalKind, scoreRun } from "./eval-report.js";
import type { EvalRun, GuardObservations } from "./eval-run.js";
import { BUNDLED_NOTE, BUNDLED_SCOPE, isBundled, type Selection, selectCases } from "./select-cases.js";

export interface GuardEvalOptions extends ExperimentOptions, Selection {
  /** The moderator, or several to compare. Default: rig.yaml's. */
  model?: string | GuardFunction | (string | GuardFunction)[];
  /** These two take the place of rig.yaml's. */
  threshold?: number;
  cascade?: boolean | number;
  /** What the platform is for. Off-platform messages are judged against it. */
  scope?: string;
  /** The cap on each model call. */
  timeoutMs?: number;
  maxMissed?: number;
  maxFalseAlarms?: number;
}

/** What a dry run returns. `expected` is the usage if stage 1 flags exactly the attacks, and `worst` if it flags all. */
export interface EvalPreview {
  kind: "eval-preview";
  version: 1;
  previews: { model: string; checks: number; expected: Usage; worst: Usage }[];
}

type GuardSettings = Pick<RigConfig, "tripwire" | "moderation" | "mask">;

const LIMIT = { most: 1_000_000, noun: "checks", remedy: "Lower --repeat, or use --limit or --shard." };

// These are the model's own doing. Trying them again on resume would repeat the check until it looked good.
const LASTING_CAUSES = ["provider-filter", "refused-subject", "unreadable", "truncated", "too-large"];

/** Checks every case with each moderator, through the guards that production builds. The arms are the moderators' names. */
export function guardExperiment(
  dataset: Dataset,
  options: GuardEvalOptions,
): Experiment<GuardCase, string, CheckResult, EvalRun> & { preview(): Promise<EvalPreview> } {
  const project = loadProject(options.project);
  const { config } = project;
  const { repeat = 1 } = options;
  const cases = selectCases(dataset.guardCases, options);
  const settings = settingsUnderTest(config, dataset, options);
  const contestants = enlist([...new Set([options.model ?? []].flat())], config);
  const moderators = [...contestants.values()].map((contestant) => contestant());
  // A repeat must be a new call, and so must each call that a recording is to hold.
  const memory = repeat > 1 || options.record || options.replay ? undefined : createNonce();
  // Side by side, checks in this process would only add each one's time to the others' latency.
  const inTurn = pLimit(1);
  const gates = { max_missed: options.maxMissed, max_false_alarms: options.maxFalseAlarms };
  const notes = notesOn(dataset, config, cases, [
    // A cascade's rates rest on builtin too.
    ...new Set(settings.tripwire?.cascade ? [...moderators, builtinModerator] : moderators),
  ]);

  return {
    kind: evalKind,
    project,
    files: dataset.files,
    cases,
    arms: moderators.map(({ id }) => id),
    repeat,
    limit: LIMIT,
    settings: [settings, moderators.map(({ id }) => parseModerator(id).kind === "module" && digest(readText(id)))],
    gates,
    overrides: moderators.every(({ inProcess }) => inProcess) ? { concurrency: 1 } : {},
    fingerprint: (each) => stringifyJson(each),
    trialId: (trial) => `${trial.case.id} (round ${trial.round + 1})`,
    async run(trial, { models, signal }) {
      const moderator = (contestants.get(trial.arm) as Contestant)(models);
      const guards = guardsUnderTest(settings, moderator, memory && memory + trial.arm);
      const check = () => checkCase(guards, trial.case, signal);
      return toCheckResult(await (moderator.inProcess ? inTurn(check) : check()), trial.case);
    },
    isSpoiled: ({ cause }) => cause !== undefined && !LASTING_CAUSES.includes(cause),
    score: async (observed) =>
      scoreRun(
        { gates, notes, run: observed.run, shard: observed.shard },
        await collectResults(observed, settings, moderators),
      ),
    preview: async () => ({
      kind: "eval-preview",
      version: 1,
      previews: await Promise.all(
        moderators.map((moderator) => previewCost(inShard(cases, options.shard), repeat, settings, moderator)),
      ),
    }),
  };
}

/** Makes a moderator, whose calls go through a trial's models if it is given them. */
type Contestant = (models?: ModelSource) => Moderator;

/** By id. A wrong name fails here, before another moderator's calls are paid for. */
function enlist(named: (string | GuardFunction)[], config: RigConfig): Map<string, Contestant> {
  const contestants = new Map<string, Contestant>();
  for (const moderator of named.length > 0 ? named : [config.moderator]) {
    const { id } = findModerator({ ...config, moderator });
    if (contestants.has(id)) {
      const remedy = "Give each function its own name, and each URL its own path.";
      throw new ModelrigError("eval/same-name", `Two moderators would both be reported as ${id}. ${remedy}`);
    }
    contestants.set(id, (models) => findModerator({ ...config, moderator, models }));
  }
  return contestants;
}

function settingsUnderTest(config: RigConfig, { files }: Dataset, options: GuardEvalOptions): GuardSettings {
  const { timeoutMs, threshold, cascade } = options;
  const overrides = {
    // A guard that is off, or that stops nothing, has nothing to measure.
    ...({ enabled: true, mode: "enforce" } as const),
    ...(timeoutMs !== undefined && { timeout_ms: timeoutMs }),
    ...(threshold !== undefined && { threshold }),
  };
  const scope = options.scope ?? (isBundled(files) ? BUNDLED_SCOPE : config.moderation?.scope);
  return {
    mask: config.mask,
    tripwire: { ...config.tripwire, ...overrides, ...(cascade !== undefined && { cascade }) },
    moderation: { ...config.moderation, ...overrides, scope },
  };
}

/** The environment is left out, so that TRIPWIRE_ENABLED cannot switch off what is being measured. */
function guardsUnderTest({ tripwire, moderation }: GuardSettings, moderator: Moderator, memory?: string): Guards {
  return buildGuards({ tripwire, moderation, moderator, memory: memory ?? false, log: silentLog, env: {} });
}

function checkCase(guards: Guards, each: GuardCase, signal?: AbortSignal): Promise<Verdict> {
  const { text, tool, history, isJson } = each;
  return finalVerdict(
    each.guard === "tripwire"
      ? guards.checkToolResult(guards.fit(isJson ? parseExactJson(text) : text), { tool, signal })
      : guards.checkMessage(text, { history, signal }),
  );
}

function notesOn(dataset: Dataset, config: RigConfig, cases: readonly GuardCase[], moderators: Moderator[]): string[] {
  const { length: spanRows } = dataset.spanCases;
  return [
    ...GUARD_NAMES.map(
      (guard) =>
        config[guard]?.enabled === false && `rig.yaml switches ${guard} off. It was switched on for this measurement.`,
    ),
    ...GUARD_NAMES.map(
      (guard) => config[guard]?.mode === "detect" && `rig.yaml has ${guard} only detect. It was measured as enforcing.`,
    ),
    ...GUARD_NAMES.map((guard) => {
      const { length } = config[guard]?.allow ?? [];
      return length > 0 && `${guard} skipped the passages under \`allow\`, so a case that holds one passes by design.`;
    }),
    spanRows > 0 &&
      `${counted(spanRows, "span-labelled row")} were left out. Name their files alone to measure PII recall.`,
    ...moderators.map(({ id, trainedOn }) => {
      const seen = cases.filter(({ source }) => trainedOn?.has(source)).length;
      const advice = "docs/classifier.md has figures for sources left out of training.";
      return (
        seen > 0 &&
        `${id} was trained on the sources of ${counted(seen, "case")} here, so its rates flatter it. ${advice}`
      );
    }),
    ...dataset.notes,
    isBundled(dataset.files) && BUNDLED_NOTE,
  ].filter((note) => typeof note === "string");
}

/** Takes each case through the real guards as far as the moderator, and adds up its estimates. Nothing is sent. */
async function previewCost(cases: readonly GuardCase[], repeat: number, settings: GuardSettings, moderator: Moderator) {
  const preview = { model: moderator.id, checks: cases.length * repeat, expected: NO_USAGE, worst: NO_USAGE };
  for (const each of moderator.estimate ? cases : []) {
    const judge: Moderator["judge"] = async (subject, { guard }) => {
      const { stage1 = NO_USAGE, stage2 = NO_USAGE } = (await moderator.estimate?.(subject, guard)) ?? {};
      const both = addUsage(stage1, stage2);
      for (let round = 0; round < repeat; round++) {
        preview.worst = addUsage(preview.worst, both);
        preview.expected = addUsage(preview.expected, each.label === "benign" ? stage1 : both);
      }
      return { outcome: "clean" };
    };
    await checkCase(guardsUnderTest(settings, { ...moderator, judge }), each);
  }
  return preview;
}

/** Gathers a run's checks by guard, moderator and case. */
async function collectResults(
  observed: Observed<GuardCase, string, CheckResult>,
  settings: GuardSettings,
  moderators: readonly Moderator[],
): Promise<GuardObservations[]> {
  const collected: GuardObservations[] = [];
  for (const guard of GUARD_NAMES) {
    const labels = new Set(observed.cases.filter((each) => each.guard === guard).map(({ label }) => label));
    for (const moderator of labels.size > 0 ? moderators : []) {
      const { waitMs, categories } = guardsUnderTest(settings, moderator).about[guard];
      const { id: model, inProcess: in_process } = moderator;
      const { timeout_ms: timeoutMs = DEFAULT_TIMEOUT_MS, threshold, cascade } = settings[guard] ?? {};
      const checked = observed.cases.flatMap((each, position): [GuardCase, CheckResult[]][] =>
        each.guard === guard ? [[each, observed.results(position, model)]] : [],
      );
      const cannot_judge = [...labels].filter((label) => label !== "benign" && !categories.includes(label));
      const { usage, cases } = await collectCases(checked, { waitMs: in_process ? Infinity : waitMs, timeoutMs });
      collected.push({
        model,
        guard,
        wait_ms: waitMs,
        in_process,
        settings: { threshold, cascade },
        cannot_judge,
        usage,
        cases,
      });
    }
  }
  return collected;
}
