import type { SpanType } from "../../detect/pii/classes.js";
import { IDENTIFIER_CLASSES, type IdentifierClass } from "../../detect/pii/classes.js";
import type { Measure, SavedRun } from "../../report/report.js";
import { type Rate, rateOf } from "../../stats/rate.js";

export type Arm = "in-process" | "with sidecar";
/** `unknown` is a label that we cannot place in a class. */
export type LabelledType = SpanType | "unknown";

/** Types and counts only: a saved run holds no text, and no identifier. */
export interface RecallCase {
  id: string;
  group: string;
  spans: { type: LabelledType; masked: boolean }[];
  /** The type of each finding that touches no labelled span. */
  false_hits: SpanType[];
}

export interface ArmResult {
  arm: Arm;
  /** Whether names and addresses were looked for. Release 0.1.0 saved no such field, and left them to the sidecar. */
  finds_names?: boolean;
  /** Over the spans that this arm is meant to find. */
  recall: Rate;
  missed: Rate;
  /** Identifier-free texts that masking would change. */
  false_alarms: Rate;
  classes: { letter: string; name: string; recall: Rate; false_hits: Rate }[];
  cases: RecallCase[];
}

export interface RecallRun extends SavedRun {
  kind: "recall";
  /** What was measured. */
  sources: string[];
  synthetic?: { seed: number };
  gates: { max_missed?: number; max_false_alarms?: number };
  /** The last arm is the one that the gates judge. */
  results: ArmResult[];
}

const OUT_OF_SCOPE: readonly LabelledType[] = ["biometric", "photo", "other"];
/** The span types that have no detector of their own, by class. */
const UNDETECTED_TYPES: Record<string, SpanType> = { P: "biometric", Q: "photo", R: "other" };

type Scope = Pick<ArmResult, "arm" | "finds_names">;

export const findsNames = ({ arm, finds_names }: Scope): boolean => finds_names || arm === "with sidecar";

/** An `unknown` type is expected of every arm, so that a misspelled label cannot raise the score. */
export function isExpected(scope: Scope, type: LabelledType): boolean {
  return !OUT_OF_SCOPE.includes(type) && (findsNames(scope) || (type !== "name" && type !== "address"));
}

export function scoreArm({ arm, finds_names }: Scope, cases: RecallCase[]): ArmResult {
  return {
    arm,
    finds_names,
    recall: recallOf(cases, (type) => isExpected({ arm, finds_names }, type)),
    missed: rateOf(misses({ arm, finds_names }, cases)),
    false_alarms: rateOf(falseAlarms(cases)),
    classes: IDENTIFIER_CLASSES.map((identifierClass) => {
      const types = typesInClass(identifierClass);
      const isInClass = (type: LabelledType) => types.includes(type);
      return {
        letter: identifierClass.letter,
        name: identifierClass.name,
        recall: recallOf(cases, isInClass),
        false_hits: rateOf(cases.map(({ group, false_hits }) => ({ hit: false_hits.some(isInClass), cluster: group }))),
      };
    }),
    cases,
  };
}

export function recallOf(cases: readonly RecallCase[], counts: (type: LabelledType) => boolean): Rate {
  return rateOf(
    cases.flatMap(({ group, spans }) =>
      spans.flatMap(({ type, masked }) => (counts(type) ? { hit: masked, cluster: group } : [])),
    ),
  );
}

export function misses(scope: Scope, cases: readonly RecallCase[]): Measure["observations"] {
  return cases.flatMap(({ id, group, spans }) =>
    spans.flatMap(({ type, masked }, index) =>
      isExpected(scope, type) ? { key: `${id}#${index}`, hit: !masked, cluster: group } : [],
    ),
  );
}

export function falseAlarms(cases: readonly RecallCase[]): Measure["observations"] {
  return cases
    .filter(({ spans }) => spans.length === 0)
    .map(({ id, group, false_hits }) => ({ key: id, hit: false_hits.length > 0, cluster: group }));
}

function typesInClass({ letter, detectors }: IdentifierClass): (LabelledType | undefined)[] {
  return [...detectors, UNDETECTED_TYPES[letter]];
}
