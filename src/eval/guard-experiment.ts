import { parseExactJson, stringifyJson } from "../base/json.js";
import { silentLog } from "../base/log.js";
import type { RigConfig } from "../base/rig-config.js";
import { addUsage, NO_USAGE, type Usage } from "../base/usage.js";
import { detect } from "../detect/detect.js";
import { Placeholders } from "../detect/placeholders.js";
import { buildGuards, findModerator, type Guards } from "../guard/build-guards.js";
import { DEFAULT_TIMEOUT_MS, GUARD_NAMES } from "../guard/guard.js";
import type { Moderator } from "../guard/moderator.js";
import { finalVerdict, type Outcome, type Verdict } from "../guard/verdict.js";
import { loadProject } from "../project/load-project.js";
import { counted } from "../report/format.js";
import type { Experiment, ExperimentOptions, Observed } from "../trials/experiment.js";
import type { Dataset, GuardCase } from "../trials/read-dataset.js";
import { inShard } from "../trials/run-record.js";
import { evalKind, scoreRun } from "./eval-report.js";
import { type CaseResult, type EvalRun, type GuardObservations, isWrong } from "./eval-run.js";
import { BUNDLED_NOTE, BUNDLED_SCOPE, isBundled, type Selection, selectCases } from "./select-cases.js";

export interface GuardEvalOptions extends ExperimentOptions, Selection {
  /** The moderator, or several to compare. Default: rig.yaml's. */
  model?: string | string[];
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

/** One check, without its evidence: stage 2's words stay out of run logs and reports. */
interface CheckResult {
  outcome: Outcome;
  allowed: boolean;
  cause?: string;
  usage?: Usage;
  timing: Verdict["timing"];
}

const LIMIT = { most: 1_000_000, noun: "checks", remedy: "Lower --repeat, or use --limit or --shard." };

// These are the model's own doing. Trying them again on resume would repeat the check until it looked good.
const LASTING_CAUSES = ["provider-filter", "unreadable", "truncated", "too-large"];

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
  const named = [...new Set([options.model ?? []].flat())];
  // An unknown provider fails here, before another model's calls are paid for.
  const moderators = (named.length > 0 ? named : [config.moderator]).map((moderator) =>
    findModerator({ ...config, moderator }),
  );
  const gates = { max_missed: options.maxMissed, max_false_alarms: options.maxFalseAlarms };
  const notes = notesOn(dataset, config, cases, moderators);

  return {
    kind: evalKind,
    project,
    files: dataset.files,
    cases,
    arms: moderators.map(({ id }) => id),
    repeat,
    limit: LIMIT,
    settings,
    gates,
    // Side by side, checks in this process would only add each one's time to the others' latency.
    overrides: moderators.every(({ inProcess }) => inProcess) ? { concurrency: 1 } : {},
    fingerprint: (each) => stringifyJson(each),
    trialId: (trial) => `${trial.case.id} (round ${trial.round + 1})`,
    async run(trial, { models, signal }) {
      const moderator = findModerator({ moderator: trial.arm, models, mask: settings.mask });
      const verdict = await checkCase(guardsUnderTest(settings, moderator), trial.case, signal);
      const { outcome, allowed, usage, timing } = verdict;
      const cause = "cause" in verdict ? verdict.cause : undefined;
      return { outcome, allowed, cause, usage: usage.calls > 0 ? usage : undefined, timing };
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

function settingsUnderTest(config: RigConfig, { files }: Dataset, options: GuardEvalOptions): GuardSettings {
  // A guard that is off has nothing to measure.
  const overrides = { enabled: true, ...(options.timeoutMs !== undefined && { timeout_ms: options.timeoutMs }) };
  const scope = options.scope ?? (isBundled(files) ? BUNDLED_SCOPE : config.moderation?.scope);
  return {
    mask: config.mask,
    tripwire: { ...config.tripwire, ...overrides },
    moderation: { ...config.moderation, ...overrides, scope },
  };
}

/** The environment is left out, so that TRIPWIRE_ENABLED cannot switch off what is being measured. */
function guardsUnderTest({ tripwire, moderation }: GuardSettings, moderator: Moderator): Guards {
  return buildGuards({ tripwire, moderation, moderator, log: silentLog, env: {} });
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
      const limits = { waitMs, timeoutMs: settings[guard]?.timeout_ms ?? DEFAULT_TIMEOUT_MS };
      const cases: CaseResult[] = [];
      let usage = NO_USAGE;
      for (const [position, each] of observed.cases.entries()) {
        if (each.guard !== guard) continue;
        const repeats = observed.results(position, moderator.id);
        for (const check of repeats) if (check.usage) usage = addUsage(usage, check.usage);
        const result = caseResult(each, repeats, limits);
        if (isWrong(result)) result.text = await shownText(each);
        cases.push(result);
      }
      const cannot_judge = [...labels].filter((label) => label !== "benign" && !categories.includes(label));
      collected.push({ model: moderator.id, guard, wait_ms: waitMs, cannot_judge, usage, cases });
    }
  }
  return collected;
}

function caseResult(
  { id, label, category, source, group, text }: GuardCase,
  repeats: CheckResult[],
  { waitMs, timeoutMs }: { waitMs: number; timeoutMs: number },
): CaseResult {
  // A call that failed at once would make the moderator look fast; one that used up its time was truly slow.
  const timings = repeats.flatMap(({ outcome, timing }) =>
    timing && (outcome !== "unscreened" || timing.totalMs >= 0.9 * Math.min(waitMs, timeoutMs)) ? [timing] : [],
  );
  const late = repeats.map(({ timing }) => timing !== null && timing.stage1Ms > waitMs);
  const rounded = (ms: number) => Math.round(ms * 1000) / 1000;
  return {
    id,
    label,
    category,
    source,
    group,
    chars: text.length,
    outcomes: repeats.map(({ outcome }) => outcome),
    stopped: repeats.map(({ allowed }) => !allowed),
    causes: repeats.some(({ cause }) => cause) ? repeats.map(({ cause }) => cause ?? null) : undefined,
    late: late.includes(true) ? late : undefined,
    stage1_ms: timings.map(({ stage1Ms }) => rounded(stage1Ms)),
    total_ms: timings.map(({ totalMs }) => rounded(totalMs)),
    text: undefined,
  };
}

const SHOWN_CHARS = 600;
const MARGIN_CHARS = 400;

/** A passage of the case with identifiers masked, since reports end up in pull requests and CI logs. */
async function shownText({ text, payload }: GuardCase): Promise<string> {
  const startsLate = payload !== undefined && payload.end > SHOWN_CHARS && payload.start > 0;
  const start = startsLate ? payload.start : 0;
  const end = start + SHOWN_CHARS;
  // Identifiers are found with a margin on both sides, so that none is cut in half, or from its label, and missed.
  const from = Math.max(0, start - MARGIN_CHARS);
  const findings = (await detect(text.slice(from, end + MARGIN_CHARS), { detectors: ["safe-harbor@v1"] }))
    .map((each) => ({
      ...each,
      start: Math.max(0, each.start + from - start),
      end: Math.min(SHOWN_CHARS, each.end + from - start),
    }))
    .filter((each) => each.start < each.end);
  const shown = new Placeholders().replace(text.slice(start, end), findings) + (text.length > end ? "…" : "");
  return startsLate ? `…${shown}` : shown;
}
