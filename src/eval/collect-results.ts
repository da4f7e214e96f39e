import { addUsage, NO_USAGE } from "../base/usage.js";
import { detect } from "../detect/detect.js";
import { createMasker } from "../detect/mask.js";
import { DEFAULT_TIMEOUT_MS, GUARD_NAMES } from "../guard/guard.js";
import type { ModelSource } from "../models/model.js";
import type { GuardCase } from "../trials/read-dataset.js";
import { type CheckResult, type EvalSetup, guardsUnderTest, trialIndices } from "./eval-plan.js";
import type { CaseResult, GuardObservations } from "./eval-run.js";
import { isWrong } from "./score.js";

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
  const shown = createMasker()(text.slice(start, end), findings) + (text.length > end ? "…" : "");
  return startsLate ? `…${shown}` : shown;
}
