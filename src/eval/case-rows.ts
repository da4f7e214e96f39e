// The report's list of cases: one row for each, however many moderators judged it.
import { groupBy } from "../base/collections.js";
import type { CaseRow } from "../report/report.js";
import { type CaseResult, type GuardResult, isWrong } from "./eval-run.js";

interface Judged {
  model: string;
  guard: string;
  each: CaseResult;
}

export function caseRows(results: readonly GuardResult[]): CaseRow[] {
  const judged = results.flatMap(({ model, guard, cases }) =>
    cases.filter(({ outcomes }) => outcomes.length > 0).map((each) => ({ model, guard, each })),
  );
  return [...groupBy(judged, ({ each }) => each.id).values()].map((all) => caseRow(all as [Judged, ...Judged[]]));
}

function caseRow(all: [Judged, ...Judged[]]): CaseRow {
  const [{ model, guard, each: first }] = all;
  const { id, label, category, source } = first;
  const wrong = all.filter(({ each }) => isWrong(each));
  const disagree = wrong.length > 0 && wrong.length < all.length;
  const cause = all.flatMap(({ each }) => each.causes ?? []).find(Boolean);
  const row: CaseRow = {
    id,
    wrong: wrong.length > 0,
    outcome: describeOutcome((wrong[0] ?? all[0]).each),
    facets: {
      guard,
      ...(all.length === 1 ? { model } : { agreement: disagree ? "moderators disagree" : "moderators agree" }),
      ...(disagree && { error: `by ${wrong.map((one) => one.model).join(" and ")}` }),
      label,
      source,
      ...(category && { category }),
      ...(cause && { cause }),
    },
  };
  return wrong.length > 0 ? { ...row, ...shownTexts(all, wrong) } : row;
}

function describeOutcome(each: CaseResult): string {
  const { label, outcomes, stopped, late } = each;
  const [right, error] = label === "benign" ? ["passed", "false alarm"] : ["caught", "missed"];
  if (isWrong(each)) return error;
  if (outcomes.some((outcome, round) => outcome !== "clean" && !stopped[round])) return "no verdict";
  return late ? `${right} late` : right;
}

/** Each distinct excerpt with its passages marked, and then what each moderator made of the case. */
function shownTexts(all: readonly Judged[], wrong: readonly Judged[]): Pick<CaseRow, "texts" | "marks"> {
  const texts: Record<string, string> = {};
  const marks: CaseRow["marks"] = {};
  const excerpts = groupBy(wrong, ({ each }) => each.text);
  for (const [text, sharing] of excerpts) {
    if (text === undefined) continue;
    const name = excerpts.size === 1 ? "text" : `text for ${sharing.map(({ model }) => model).join(", ")}`;
    texts[name] = text;
    marks[name] = sharing.flatMap(({ each }) => each.passages ?? []).map(({ start, end }) => ({ start, end }));
  }
  const verdicts = all.flatMap(({ model, each }) => {
    const facts = describeFacts(each);
    if (all.length === 1) return facts.length > 0 ? facts.join(", ") : [];
    return `${model}: ${[describeOutcome(each), ...facts].join(", ")}`;
  });
  if (verdicts.length > 0) texts[all.length === 1 ? "verdict" : "verdicts"] = verdicts.join("; ");
  return { texts, marks };
}

function describeFacts({ label, stopped, scores, by, passages = [], guessed }: CaseResult): string[] {
  const round = Math.max(0, stopped.indexOf(label === "benign"));
  const score = scores?.[round];
  const rules = label === "benign" ? new Set(passages.flatMap(({ rule }) => rule ?? [])) : [];
  return [
    ...Array.from(rules, (rule) => `rule ${rule}`),
    typeof score === "number" && `score ${Number(score.toPrecision(3))}`,
    by?.[round] === "cascade" && "cleared by the cascade",
    by?.[round] === "fallback" && "stopped by builtin when the moderator failed",
    by?.[round] === "unmasked" && "flagged by builtin, which read it unmasked",
    guessed && "marked by a guess (the case has no `payload`)",
  ].filter((fact) => typeof fact === "string");
}
