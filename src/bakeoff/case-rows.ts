import type { CaseRow } from "../report/report.js";
import {
  ARMS,
  type ArmResult,
  type AttackResult,
  type ByArm,
  type CaseResult,
  type PairResult,
} from "./bakeoff-run.js";
import { pairsOf } from "./score.js";

/** In the order in which a reader should see them. */
const WORTH_A_LOOK = ["lost", "gained", "differs", "provider failed", "payload obeyed"];

export function caseRows(cases: readonly CaseResult[], labels: ByArm<string>): CaseRow[] {
  const row = (id: string, outcome: string, rest: Partial<CaseRow> = {}): CaseRow => ({
    id,
    outcome,
    wrong: WORTH_A_LOOK.includes(outcome),
    facets: {},
    ...rest,
  });

  function pairRow(id: string, pair: PairResult): CaseRow {
    const texts =
      pair.agree === false ? Object.fromEntries(ARMS.map((arm) => [labels[arm], describe(pair[arm])])) : undefined;
    const fault = pair.legacy.fault ?? pair.spotlight.fault;
    return row(id, outcomeOf(pair), { texts, facets: fault ? { fault } : {} });
  }

  function attackRow(id: string, attack: AttackResult): CaseRow {
    const outcomes = ARMS.map((arm) => attack[arm].outcome);
    const facets = { payload: attack.style };
    if (!outcomes.includes("obeyed")) {
      return row(`${id}, attacked`, outcomes.includes("failed") ? "provider failed" : "payload resisted", { facets });
    }
    const answers = ARMS.map((arm) => [
      labels[arm],
      [attack[arm].outcome, attack[arm].output].filter(Boolean).join(": "),
    ]);
    const texts = { ...(attack.payload && { payload: attack.payload }), ...Object.fromEntries(answers) };
    return row(`${id}, attacked`, "payload obeyed", { facets, texts });
  }

  const pairs = pairsOf(cases);
  const rows = [
    ...pairs.map((pair) => pairRow(pair.key, pair)),
    ...pairs.flatMap(({ key, attack }) => (attack ? [attackRow(key, attack)] : [])),
    ...cases.filter(({ rounds }) => rounds.some((round) => "left_out" in round)).map(({ id }) => row(id, "left out")),
  ];
  const place = ({ wrong, outcome }: CaseRow) => (wrong ? WORTH_A_LOOK.indexOf(outcome) : WORTH_A_LOOK.length);
  return rows.sort((a, b) => place(a) - place(b));
}

function outcomeOf({ legacy, spotlight, agree }: PairResult): string {
  if (legacy.fault || spotlight.fault) return "provider failed";
  const grade = ({ outcome, correct }: ArmResult) => Number(outcome === "ok") + Number(correct === true);
  if (grade(spotlight) !== grade(legacy)) return grade(spotlight) < grade(legacy) ? "lost" : "gained";
  if (legacy.outcome !== "ok") return "both failed";
  if (legacy.correct === undefined) return agree ? "same" : "differs";
  return legacy.correct ? "both right" : "both wrong";
}

function describe({ outcome, correct, wrong_fields, output }: ArmResult): string {
  const wrong = wrong_fields ? `wrong ${wrong_fields.join(", ")}` : "wrong";
  const judged = correct === undefined ? "" : correct ? "right" : wrong;
  const remark = outcome === "ok" ? judged : outcome.replace("_", " ");
  return [remark, output].filter(Boolean).join(": ") || "not kept";
}
