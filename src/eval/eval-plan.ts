import { createHash } from "node:crypto";
import { ModelrigError } from "../base/errors.js";
import { canonicalJson } from "../base/json.js";
import { silentLog } from "../base/log.js";
import type { RigConfig } from "../base/rig-config.js";
import type { Usage } from "../base/usage.js";
import { buildGuards, type Guards } from "../guard/build-guards.js";
import { finalVerdict, type Outcome, type Verdict } from "../guard/verdict.js";
import type { ModelSource } from "../models/model.js";
import { formatNumber } from "../report/format.js";
import type { GuardCase } from "../trials/read-dataset.js";
import type { TrialPlan } from "../trials/run-trials.js";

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
