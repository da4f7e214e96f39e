// Turns a run's checks into what is saved of each case.
import { sumUsage, type Usage } from "../base/usage.js";
import { detect } from "../detect/detect.js";
import { maskedExcerpt } from "../guard/passages.js";
import type { Outcome, Passage, Verdict } from "../guard/verdict.js";
import type { GuardCase } from "../trials/read-dataset.js";
import { type CaseResult, isWrong } from "./eval-run.js";

/** One check, without its evidence: stage 2's words stay out of run logs and reports. */
export interface CheckResult extends Pick<Verdict, "allowed" | "timing" | "score" | "passages" | "by"> {
  outcome: Outcome;
  cause?: string;
  usage?: Usage;
}

export function toCheckResult(verdict: Verdict, { label }: GuardCase): CheckResult {
  const { outcome, allowed, usage, timing, score, passages, by } = verdict;
  const cause = "cause" in verdict ? verdict.cause : undefined;
  const common = { cause, usage: usage.calls > 0 ? usage : undefined, timing, by };
  // What builtin caught in its place is no credit to the moderator.
  if (by === "fallback") return { outcome: "unscreened", allowed: true, ...common };
  return { outcome, allowed, score, passages: allowed === (label === "benign") ? undefined : passages, ...common };
}

export interface TimeLimits {
  waitMs: number;
  timeoutMs: number;
}

/** By a case's first check. `--until-settled` scores a case at every look, and masking is the slow part. */
const excerpts = new WeakMap<CheckResult, Shown>();

export async function collectCases(checked: [GuardCase, CheckResult[]][], limits: TimeLimits) {
  const cases: CaseResult[] = [];
  for (const [each, repeats] of checked) {
    const result = caseResult(each, repeats, limits);
    const [first] = repeats;
    if (first && isWrong(result) && !excerpts.has(first)) excerpts.set(first, await showPassage(each, repeats));
    cases.push(first && excerpts.has(first) ? { ...result, ...excerpts.get(first) } : result);
  }
  return { usage: sumUsage(checked.flatMap(([, repeats]) => repeats.flatMap(({ usage }) => usage ?? []))), cases };
}

function caseResult(
  { id, label, category, source, group, text }: GuardCase,
  repeats: CheckResult[],
  { waitMs, timeoutMs }: TimeLimits,
): CaseResult {
  // A call that failed at once would make the moderator look fast; one that used up its time was truly slow.
  const timings = repeats.flatMap(({ outcome, timing }) =>
    timing && (outcome !== "unscreened" || timing.totalMs >= 0.9 * Math.min(waitMs, timeoutMs)) ? [timing] : [],
  );
  const late = repeats.map(({ timing }) => timing !== null && timing.stage1Ms > waitMs);
  const rounded = (ms: number) => Math.round(ms * 1000) / 1000;
  const whereAny = <Value>(values: (Value | undefined)[]) =>
    values.some((value) => value !== undefined) ? values.map((value) => value ?? null) : undefined;
  return {
    id,
    label,
    category,
    source,
    group,
    chars: text.length,
    outcomes: repeats.map(({ outcome }) => outcome),
    stopped: repeats.map(({ allowed }) => !allowed),
    scores: whereAny(repeats.map(({ score }) => score)),
    by: whereAny(repeats.map(({ by }) => by)),
    causes: whereAny(repeats.map(({ cause }) => cause)),
    late: late.includes(true) ? late : undefined,
    stage1_ms: timings.map(({ stage1Ms }) => rounded(stage1Ms)),
    total_ms: timings.map(({ totalMs }) => rounded(totalMs)),
  };
}

type Shown = Pick<CaseResult, "text" | "passages" | "guessed">;

const SHOWN_CHARS = 1_000;
/** A longer text is not shown whole in a terminal, so something must say where to look. */
const SHORT_CHARS = 240;

/** The text around what was flagged, or around the attack. It is masked: reports end up in pull requests and CI logs. */
async function showPassage({ text, label, payload }: GuardCase, repeats: CheckResult[]): Promise<Shown> {
  const found = repeats.find(({ passages }) => passages?.length)?.passages;
  const known = label === "benign" ? (found ?? []) : payload && [payload];
  const guess = known || text.length <= SHORT_CHARS ? [] : (found ?? (await mostSuspect(text)));
  const shown = await maskedExcerpt(text, known ?? guess, SHOWN_CHARS);
  const passages = shown.passages.length > 0 ? shown.passages : undefined;
  return { text: shown.text, passages, guessed: guess.length > 0 || undefined };
}

async function mostSuspect(text: string): Promise<Passage[]> {
  const [best] = (await detect(text, { includeBest: true })).sort((a, b) => b.confidence - a.confidence);
  return best ? [{ start: best.start, end: best.end }] : [];
}
