import { digest } from "../core/digest.js";
import { ModelrigError } from "../core/errors.js";
import { groupBy } from "../core/group-by.js";
import { didYouMean } from "../core/suggest.js";
import type { GuardCase } from "../trials/read-dataset.js";

const FILTERS = ["guard", "label", "category", "source", "id"] as const;

export type Selection = Partial<Record<(typeof FILTERS)[number], string[]>> & { limit?: number };

/** Filters, then samples. A category also matches by its first part: `explicit` takes `explicit/override`. */
export function selectCases(cases: readonly GuardCase[], selection: Selection): readonly GuardCase[] {
  let selected = cases;
  for (const field of FILTERS) {
    const wanted = selection[field];
    if (!wanted) continue;
    const namesOf = (each: GuardCase) =>
      field === "category" ? [each[field], each[field]?.split("/")[0]] : [each[field]];
    // A misspelt filter beside a right one would quietly measure less than was asked.
    const present = [...new Set(cases.flatMap(namesOf))].filter((name) => name !== undefined);
    const absent = wanted.find((name) => !present.includes(name));
    if (absent !== undefined) {
      const hint = field === "id" || present.length === 0 ? "" : `: ${didYouMean(absent, present)}`;
      throw new ModelrigError("eval/no-cases", `No case has the ${field} \`${absent}\`${hint}`);
    }
    selected = selected.filter((each) => namesOf(each).some((name) => name !== undefined && wanted.includes(name)));
  }
  if (selected.length === 0) throw new ModelrigError("eval/no-cases", "No case matches all the filters together.");
  return selection.limit === undefined ? selected : sample(selected, selection.limit);
}

/** The same cases every time, from every guard and label in proportion: a file's first rows are often all of one kind. */
function sample(cases: readonly GuardCase[], size: number): GuardCase[] {
  const ranked = [...groupBy(cases, ({ guard, label }) => `${guard} ${label}`).values()].flatMap((stratum) =>
    stratum
      .map((each) => ({ each, order: digest(each.id) }))
      .sort((a, b) => (a.order < b.order ? -1 : 1))
      .map(({ each }, position) => ({ each, rank: position / stratum.length })),
  );
  const chosen = new Set(
    ranked
      .sort((a, b) => a.rank - b.rank)
      .slice(0, size)
      .map(({ each }) => each),
  );
  return cases.filter((each) => chosen.has(each));
}
