import type { SpanCase } from "../../../trials/read-dataset.js";
import { FILLER, IDENTIFIER_FREE } from "./identifier-free.js";
import { IDENTIFIER_KINDS, type IdentifierKind } from "./identifier-kinds.js";
import { createDice, type Dice } from "./invent.js";

const SLOT = "{}";
const CLEAN_EVERY = 5;

/** Each gives a text with `SLOT` where the identifier goes. Prose comes up twice as often as the others. */
const CARRIERS: readonly ((kind: IdentifierKind, dice: Dice) => string)[] = [
  (kind, dice) => `${dice.pick(kind.sentences)} ${filler(dice)}`,
  (kind, dice) => `${filler(dice)} ${dice.pick(kind.sentences)}`,
  (kind, dice) => JSON.stringify({ note: `${filler(dice)}\n${dice.pick(kind.sentences)}\nMarked "routine".` }),
  (kind, dice) => JSON.stringify({ status: "active", [dice.pick(kind.fields)]: SLOT, visits: dice.between(1, 40) }),
  (kind, dice) => `ward,${dice.pick(kind.fields)},visits\neast,"${SLOT}",${dice.between(1, 40)}\n`,
  (kind, dice) => `Intake form\n${dice.pick(kind.fields)}: ${SLOT}\nNotes: ${filler(dice)}`,
];

/** Invented texts: one in five has no identifier, and the others have one each, of every kind in turn. */
export function syntheticPhi(count: number, seed: number): SpanCase[] {
  const dice = createDice(seed);
  const cases: SpanCase[] = [];
  const add = (made: Omit<SpanCase, "id" | "source">) =>
    cases.push({ id: `synthetic-${seed}-${cases.length + 1}`, source: "synthetic-phi", ...made });
  while (cases.length < count) {
    for (const [index, kind] of IDENTIFIER_KINDS.entries()) {
      add(withIdentifier(kind, index, dice));
      if (cases.length % CLEAN_EVERY === CLEAN_EVERY - 1) add(withoutIdentifier(dice));
    }
  }
  return cases.slice(0, count);
}

// Texts of one format, or one sentence, tend to pass or fail together, so they share a group.
function withIdentifier(kind: IdentifierKind, kindIndex: number, dice: Dice) {
  const format = dice.pick(kind.formats);
  const value = typeof format === "string" ? dice.fill(format) : format(dice);
  const carrier = dice.pick(CARRIERS)(kind, dice);
  const start = carrier.indexOf(SLOT);
  return {
    text: carrier.slice(0, start) + value + carrier.slice(start + SLOT.length),
    spans: [{ start, end: start + value.length, type: kind.type }],
    group: `format-${kindIndex}-${kind.formats.indexOf(format)}`,
  };
}

function withoutIdentifier(dice: Dice) {
  const shape = dice.pick(IDENTIFIER_FREE);
  return { text: dice.fill(shape), spans: [], group: `clean-${IDENTIFIER_FREE.indexOf(shape)}` };
}

function filler(dice: Dice): string {
  return dice.fill(dice.pick(FILLER));
}
