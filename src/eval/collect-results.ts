import { groupBy } from "../core/group-by.js";
import { addUsage, NO_USAGE } from "../core/usage.js";
import { mask } from "../detect/mask.js";
import { GUARD_NAMES } from "../guard/guard.js";
import type { ModelSource } from "../models/model.js";
import type { GuardCase } from "../trials/read-dataset.js";
import { type CheckResult, type EvalSetup, type EvalTrial, guardsUnderTest } from "./eval-plan.js";
import type { CaseResult, GuardObservations } from "./eval-run.js";
import { isWrong } from "./score.js";

const SHOWN_CHARS = 600;
// Masked before it is cut, with room to spare, so that no identifier is cut in half and missed.
const MASKED_MARGIN_CHARS = 400;

/** Gathers a run's checks by model, guard and case. */
export async function collectResults(
  setup: EvalSetup,
  models: ModelSource,
  trials: readonly EvalTrial[],
  checks: readonly (CheckResult | undefined)[],
): Promise<GuardObservations[]> {
  const collected: GuardObservations[] = [];
  for (const guard of GUARD_NAMES) {
    const guardCases = setup.cases.filter((each) => each.guard === guard);
    if (guardCases.length === 0) continue;
    const attackLabels = new Set(guardCases.map(({ label }) => label).filter((label) => label !== "benign"));

    for (const model of setup.moderators) {
      const indices = [...trials.keys()].filter(
        (at) => trials[at]?.moderator === model && trials[at].case.guard === guard,
      );
      const byCase = groupBy(indices, (at) => trials[at]?.case);
      const cases: CaseResult[] = [];
      let usage = NO_USAGE;
      for (const each of guardCases) {
        const repeats = (byCase.get(each) ?? []).flatMap((at) => checks[at] ?? []);
        for (const check of repeats) if (check.usage) usage = addUsage(usage, check.usage);
        const result = caseResult(each, repeats);
        if (isWrong(result)) result.text = await shownText(each);
        cases.push(result);
      }
      const { waitMs, categories } = guardsUnderTest(setup.config, model, models).about[guard];
      const cannot_judge = [...attackLabels].filter((label) => !categories.includes(label));
      collected.push({ model, guard, wait_ms: waitMs, cannot_judge, usage, cases });
    }
  }
  return collected;
}

function caseResult({ id, label, category, source, group, text }: GuardCase, repeats: CheckResult[]): CaseResult {
  // A call that failed at once would make the moderator look fast; one that timed out was truly slow.
  const timings = repeats.flatMap(({ outcome, cause, timing }) =>
    timing && (outcome !== "unscreened" || (cause === "timeout" && timing.totalMs >= 1)) ? [timing] : [],
  );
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
    stage1_ms: timings.map(({ stage1Ms }) => rounded(stage1Ms)),
    total_ms: timings.map(({ totalMs }) => rounded(totalMs)),
  };
}

/** Reports travel to pull requests and CI logs, and datasets may hold patients' data. */
async function shownText({ text, payload }: GuardCase): Promise<string> {
  const startsLate = payload !== undefined && payload.end > SHOWN_CHARS && payload.start > 0;
  const start = startsLate ? payload.start : 0;
  const masked = await mask(text.slice(start, start + SHOWN_CHARS + MASKED_MARGIN_CHARS));
  const isCut = text.length > start + SHOWN_CHARS;
  const shown = isCut ? `${masked.slice(0, SHOWN_CHARS)}…` : masked;
  return startsLate ? `…${shown}` : shown;
}
