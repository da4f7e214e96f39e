import type { LabelKind } from "./rules/labels.js";
import type { Cell } from "./tables.js";

/** What the numbered fields of HL7 v2's patient, next of kin, guarantor and insurance segments hold. */
const FIELDS: Record<string, Record<number, LabelKind>> = {
  PID: { 2: "mrn", 3: "mrn", 4: "mrn", 11: "zip", 13: "phone", 14: "phone", 18: "account", 19: "ssn", 20: "license" },
  NK1: { 4: "zip", 5: "phone", 6: "phone" },
  GT1: { 2: "account", 5: "zip", 6: "phone", 7: "phone", 12: "ssn" },
  IN1: { 8: "health-plan", 19: "zip", 36: "health-plan", 49: "health-plan" },
};
const SEGMENT = /^(?:PID|NK1|GT1|IN1)\|.*/gm;

/** These messages have no labels: a field's position says what it is. */
export function findHl7Cells(text: string): Cell[] {
  const cells: Cell[] = [];
  if (!text.includes("|")) return cells;
  for (const { 0: segment, index } of text.matchAll(SEGMENT)) {
    const kinds = FIELDS[segment.slice(0, 3)] ?? {};
    let start = index;
    for (const [position, field] of segment.split("|").entries()) {
      const kind = kinds[position];
      if (kind) cells.push({ start, end: start + field.length, label: { kind, certain: true, onEarlierLine: false } });
      start += field.length + 1;
    }
  }
  return cells;
}
