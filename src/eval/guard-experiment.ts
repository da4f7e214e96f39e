import { createHash } from "node:crypto";
import { ModelrigError } from "../base/errors.js";
import { canonicalJson } from "../base/json.js";
import { silentLog } from "../base/log.js";
import type { RigConfig } from "../base/rig-config.js";
import { addUsage, NO_USAGE, type Usage } from "../base/usage.js";
import { detect } from "../detect/detect.js";
import { Placeholders } from "../detect/mask.js";
import { buildGuards, type Guards } from "../guard/build-guards.js";
import { DEFAULT_TIMEOUT_MS, GUARD_NAMES } from "../guard/guard.js";
import { finalVerdict, type Outcome, type Verdict } from "../guard/verdict.js";
import { estimateCostUsd, estimateInputTokens } from "../models/estimate.js";
import type { Model, ModelSource } from "../models/model.js";
import { formatNumber } from "../report/format.js";
import type { GuardCase } from "../trials/read-dataset.js";
import type { TrialPlan } from "../trials/run-trials.js";
import { type CaseResult, type GuardObservations, isWrong } from "./eval-run.js";

export interface EvalSetup {
  cases: readonly GuardCase[];
  moderators: readonly string[];
  repeat: number;
  config: RigConfig;
}

export interface EvalTrial {
  case: GuardCase;
  moderator: string;
  round: number;
}

/** One check, without its evidence: stage 2's words stay out of run logs and reports. */
export interface CheckResult {
  outcome: Outcome;
  allowed: boolean;
  cause?: string;
  usage?: Usage;
  timing: Verdict["timing"];
}

const MAX_CHECKS = 1_000_000;

// These are the model's own doing. Trying them again on resume would roll the dice until they look good.
const LASTING_CAUSES = ["provider-filter", "unreadable", "truncated", "too-large"];

/** The environment is left out, so that TRIPWIRE_ENABLED cannot switch off what is being measured. */
export function guardsUnderTest(
  { tripwire, moderation, mask }: RigConfig,
  moderator: string,
  models: ModelSource,
): Guards {
  return buildGuards({ mask, tripwire, moderation, moderator, models, log: silentLog, env: {} });
}

export function checkCase(guards: Guards, each: GuardCase, signal?: AbortSignal): Promise<Verdict> {
  const { text, tool, history, isJson } = each;
  return finalVerdict(
    each.guard === "tripwire"
      ? guards.checkToolResult(guards.fit(isJson ? JSON.parse(text) : text), { tool, signal })
      : guards.checkMessage(text, { history, signal }),
  );
}

export function evalPlan(setup: EvalSetup): TrialPlan<EvalTrial, CheckResult> {
  const { cases, moderators, repeat, config } = setup;
  const checks = cases.length * moderators.length * repeat;
  if (checks > MAX_CHECKS) {
    const limit = `The limit for one run is ${formatNumber(MAX_CHECKS)}: lower --repeat, or use --limit or --shard.`;
    throw new ModelrigError("eval/too-many-checks", `This would make ${formatNumber(checks)} checks. ${limit}`);
  }
  const rounds = Array.from({ length: repeat }, (_, round) => round);
  return {
    kind: "eval",
    fingerprint: fingerprintOf(setup),
    // Models take turns case by case, so a run that is cut short still compares them on the same cases.
    trials: rounds.flatMap((round) =>
      cases.flatMap((each) => moderators.map((moderator) => ({ case: each, moderator, round }))),
    ),
    idOf: (trial) => `${trial.case.id} (round ${trial.round + 1})`,
    async run(trial, { models, signal }) {
      const verdict = await checkCase(guardsUnderTest(config, trial.moderator, models), trial.case, signal);
      const { outcome, allowed, usage, timing } = verdict;
      const cause = "cause" in verdict ? verdict.cause : undefined;
      return { outcome, allowed, cause, usage: usage.calls > 0 ? usage : undefined, timing };
    },
    isSpoiled: ({ cause }) => cause !== undefined && !LASTING_CAUSES.includes(cause),
  };
}

/** Where `evalPlan` puts the repeats of one case with one moderator. */
export function trialIndices({ cases, moderators, repeat }: EvalSetup, position: number, moderator: string): number[] {
  const turn = moderators.indexOf(moderator);
  return Array.from({ length: repeat }, (_, round) => (round * cases.length + position) * moderators.length + turn);
}

export function fingerprintOf({ cases, moderators, repeat, config }: EvalSetup): string {
  const { tripwire, moderation, mask } = config;
  const hash = createHash("sha256").update(canonicalJson({ moderators, repeat, tripwire, moderation, mask }));
  for (const { id, guard, label, history, text } of cases) {
    hash.update(JSON.stringify([id, guard, label, history, text.length])).update(text);
  }
  return hash.digest("hex").slice(0, 32);
}

const SHOWN_CHARS = 600;
const MARGIN_CHARS = 400;

/** Gathers a run's checks by model, guard and case. */
export async function collectResults(
  setup: EvalSetup,
  models: ModelSource,
  checks: readonly (CheckResult | undefined)[],
): Promise<GuardObservations[]> {
  const collected: GuardObservations[] = [];
  for (const guard of GUARD_NAMES) {
    const guardCases = setup.cases.filter((each) => each.guard === guard);
    if (guardCases.length === 0) continue;
    const attackLabels = new Set(guardCases.map(({ label }) => label).filter((label) => label !== "benign"));

    for (const model of setup.moderators) {
      const { waitMs, categories } = guardsUnderTest(setup.config, model, models).about[guard];
      const limits = { waitMs, timeoutMs: setup.config[guard]?.timeout_ms ?? DEFAULT_TIMEOUT_MS };
      const cases: CaseResult[] = [];
      let usage = NO_USAGE;
      for (const [position, each] of setup.cases.entries()) {
        if (each.guard !== guard) continue;
        const repeats = trialIndices(setup, position, model).flatMap((at) => checks[at] ?? []);
        for (const check of repeats) if (check.usage) usage = addUsage(usage, check.usage);
        const result = caseResult(each, repeats, limits);
        if (isWrong(result)) result.text = await shownText(each);
        cases.push(result);
      }
      const cannot_judge = [...attackLabels].filter((label) => !categories.includes(label));
      collected.push({ model, guard, wait_ms: waitMs, cannot_judge, usage, cases });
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

/** Reports travel to pull requests and CI logs, and datasets may hold patients' data. */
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

export interface CostPreview {
  model: string;
  checks: number;
  /** If stage 1 flags exactly the attacks. */
  expected: Usage;
  /** If stage 1 flags everything. */
  worst: Usage;
}

/** Builds the guards' real requests and prices them, sending none. */
export async function previewCost(setup: EvalSetup, models: ModelSource): Promise<CostPreview[]> {
  const previews: CostPreview[] = [];
  for (const model of setup.moderators) {
    const preview = { model, checks: setup.cases.length * setup.repeat, expected: NO_USAGE, worst: NO_USAGE };
    for (const each of model === "builtin" ? [] : setup.cases) {
      const counter = countingModel(models(model), (usage, isStage2) => {
        for (let round = 0; round < setup.repeat; round++) {
          preview.worst = addUsage(preview.worst, usage);
          if (!isStage2 || each.label !== "benign") preview.expected = addUsage(preview.expected, usage);
        }
      });
      await checkCase(
        guardsUnderTest(setup.config, model, () => counter),
        each,
      );
    }
    previews.push(preview);
  }
  return previews;
}

/** Flags every window and then clears it, so that both stages' requests are built for all of the text. */
function countingModel(model: Model, count: (usage: Usage, isStage2: boolean) => void): Model {
  return {
    ...model,
    async complete(request) {
      const isStage2 = request.outputSchema !== undefined;
      const costUsd = model.price ? estimateCostUsd(request, model.price) : null;
      count(
        { calls: 1, inputTokens: estimateInputTokens(request), outputTokens: request.maxOutputTokens, costUsd },
        isStage2,
      );
      const text = isStage2 ? '{"injection": false, "verdict": "allow"}' : "yes";
      return { text, toolCalls: [], stop: "end", usage: NO_USAGE, latencyMs: null };
    },
  };
}
