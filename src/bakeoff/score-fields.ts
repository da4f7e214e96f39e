import type { Pair } from "../stats/paired-delta.js";
import { type BakeoffFacts, type FieldMatch, type KeyedPair, listPairs, WHOLE_ANSWER } from "./bakeoff-run.js";

/**
 * `value` and `tool` decide. `prose` can pass but not fail, since other words may say the same. `varies`: the old arm
 * mostly disagrees with itself. `not named`: the user named other fields.
 */
export type FieldRole = "value" | "tool" | "prose" | "varies" | "not named";

export interface Field {
  name: string;
  role: FieldRole;
  /** `before`: the old arm repeated its own answer. `after`: the new arm gave that answer. */
  observed: Pair[];
  /** The pairs in which some answer holds the field. In the others, all three agree that it is absent. */
  present: FieldMatch[];
}

const ALL_FIELDS = "all values together";

export const matchIn = (pair: KeyedPair, name: string): FieldMatch | undefined =>
  [pair.fields, pair.calls].find((matches) => matches && Object.hasOwn(matches, name))?.[name];

/** The pairs, where a run from 0.1.0 that has no `expected` has compared each whole answer, with no control. */
export function comparedPairs({ cases }: BakeoffFacts): KeyedPair[] {
  const pairs = listPairs(cases);
  if (pairs.some(({ legacy, fields }) => fields || legacy.correct !== undefined)) return pairs;
  return pairs.map((pair) =>
    pair.agree === undefined || pair.legacy.outcome !== "ok" || pair.spotlight.outcome !== "ok"
      ? pair
      : { ...pair, fields: { [WHOLE_ANSWER]: { kept: pair.agree, steady: true } } },
  );
}

/** Each field of the outputs and of the tool calls, over the pairs that compared it. */
export function listFields(pairs: readonly KeyedPair[], named: readonly string[] | undefined): Field[] {
  const observe = (compared: readonly KeyedPair[], names: readonly string[]) =>
    compared.map((pair) => {
      const matches = names.flatMap((name) => matchIn(pair, name) ?? []);
      const [before, after] = [matches.every(({ steady }) => steady), matches.every(({ kept }) => kept)];
      return { cluster: pair.cluster, before, after };
    });

  const fields = (["fields", "calls"] as const).flatMap((part) => {
    const compared = pairs.filter((pair) => pair[part]);
    return [...new Set(compared.flatMap((pair) => Object.keys(pair[part] ?? {})))].sort().map((name): Field => {
      const present = compared.flatMap((pair) => matchIn(pair, name) ?? []);
      const role = roleOf(name, part === "calls", present, named);
      return { name, role, observed: observe(compared, [name]), present };
    });
  });

  // Ten fields that each change in other cases could all stay within the margin.
  const values = fields.filter(({ role }) => role === "value" || role === "tool").map(({ name }) => name);
  if (values.length < 2) return fields;
  const observed = observe(
    pairs.filter((pair) => pair.fields || pair.calls),
    values,
  );
  const role = isMostly(observed, ({ before }) => before) ? "value" : "varies";
  return [...fields, { name: ALL_FIELDS, role, observed, present: [] }];
}

function roleOf(name: string, isOfCall: boolean, present: FieldMatch[], named?: readonly string[]): FieldRole {
  if (isOfCall && name.split(".").length === 2) return "tool";
  if (named?.some((each) => name === each || name.startsWith(`${each}.`))) return "value";
  const isProse = isMostly(present, ({ prose }) => prose === true);
  if (named && (!isOfCall || isProse)) return "not named";
  if (!isMostly(present, ({ steady }) => steady)) return "varies";
  return isProse ? "prose" : "value";
}

export function isMostly<Item>(items: readonly Item[], holds: (item: Item) => boolean): boolean {
  return 2 * items.filter(holds).length >= items.length;
}

export const decides = ({ role }: Field): boolean => role !== "varies" && role !== "not named";
