import type { CaseRow } from "../report/report.js";
import {
  ARMS,
  type ArmResult,
  type AttackResult,
  type BakeoffFacts,
  type ByArm,
  type KeyedPair,
} from "./bakeoff-run.js";
import { comparedPairs, decides, type Field, matchIn } from "./score-fields.js";

/** The outcomes that a reader should look at, in order. */
const TONES: Record<string, CaseRow["tone"]> = {
  lost: "bad",
  changed: "bad",
  gained: "good",
  differs: "warn",
  "both wrong": "warn",
  "both failed": "warn",
  "provider failed": "warn",
  "payload obeyed": "warn",
};

export function caseRows(facts: BakeoffFacts, fields: readonly Field[], labels: ByArm<string>): CaseRow[] {
  const deciding = fields.filter(decides).map(({ name }) => name);
  const row = (id: string, outcome: string, rest: Partial<CaseRow> = {}): CaseRow => {
    const tone = TONES[outcome];
    return { id, outcome, wrong: tone !== undefined, tone, facets: {}, ...rest };
  };

  function pairRow(pair: KeyedPair): CaseRow {
    const { input, expected, legacy, spotlight } = pair;
    const changed = deciding.filter((name) => matchIn(pair, name)?.kept === false && matchIn(pair, name)?.steady);
    const isShown = pair.agree === false || input !== undefined;
    const answers = Object.fromEntries(ARMS.map((arm) => [labels[arm], describe(pair[arm])]));
    const texts = { ...(changed.length > 0 && { changed: changed.join(", ") }), ...answers };
    const fault = legacy.fault ?? spotlight.fault;
    return row(pair.key, describePair(pair, changed), {
      texts: isShown ? { ...texts, ...(expected && { expected }), ...(input && { input }) } : undefined,
      facets: fault ? { fault } : {},
    });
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

  const pairs = comparedPairs(facts);
  const leftOut = facts.cases.filter(({ rounds }) => rounds.some((round) => "left_out" in round));
  const rows = [
    ...pairs.map(pairRow),
    ...pairs.flatMap(({ key, attack }) => (attack ? [attackRow(key, attack)] : [])),
    ...leftOut.map(({ id }) => row(id, "left out")),
  ];
  const order = Object.keys(TONES);
  const place = ({ wrong, outcome }: CaseRow) => (wrong ? order.indexOf(outcome) : order.length);
  return rows.sort((a, b) => place(a) - place(b));
}

function describePair({ legacy, spotlight, agree, fields }: KeyedPair, changed: readonly string[]): string {
  if (legacy.fault || spotlight.fault) return "provider failed";
  const grade = ({ outcome, correct }: ArmResult) => Number(outcome === "ok") + Number(correct === true);
  if (grade(spotlight) < grade(legacy)) return "lost";
  if (changed.length > 0) return "changed";
  if (grade(spotlight) > grade(legacy)) return "gained";
  if (legacy.outcome !== "ok") return "both failed";
  if (legacy.correct === false) return "both wrong";
  if (agree) return legacy.correct ? "both right" : "same";
  return fields ? "varies" : "differs";
}

function describe({ outcome, correct, wrong_fields, output }: ArmResult): string {
  const wrong = wrong_fields ? `wrong ${wrong_fields.join(", ")}` : "wrong";
  const judged = correct === undefined ? "" : correct ? "right" : wrong;
  const remark = outcome === "ok" ? judged : outcome.replace("_", " ");
  return [remark, output].filter(Boolean).join(": ") || "not kept";
}
