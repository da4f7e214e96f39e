import { realpathSync } from "node:fs";
import { dirname } from "node:path";
import { groupBy, sortedBy } from "../base/collections.js";
import { digest } from "../base/digest.js";
import { ModelrigError } from "../base/errors.js";
import { packagePath } from "../base/package-path.js";
import { didYouMean } from "../base/suggest.js";
import type { GuardCase } from "../trials/read-dataset.js";

const FILTERS = ["guard", "label", "category", "source", "id"] as const;

export type Selection = Partial<Record<(typeof FILTERS)[number], string[]>> & { limit?: number };

/** Filters, then samples. A category also matches by its first part: `explicit` takes `explicit/override`. */
export function selectCases(cases: readonly GuardCase[], selection: Selection): readonly GuardCase[] {
  let selected = cases;
  for (const field of FILTERS) {
    const wanted = selection[field];
    if (!wanted) continue;
    const filterNames = (each: GuardCase) =>
      field === "category" ? [each[field], each[field]?.split("/")[0]] : [each[field]];
    // A misspelt filter beside a right one would quietly measure less than was asked.
    const present = [...new Set(cases.flatMap(filterNames))].filter((name) => name !== undefined);
    const absent = wanted.find((name) => !present.includes(name));
    if (absent !== undefined) {
      const hint = field === "id" || present.length === 0 ? "" : `: ${didYouMean(absent, present)}`;
      throw new ModelrigError("eval/no-cases", `No case has the ${field} \`${absent}\`${hint}`);
    }
    selected = selected.filter((each) => filterNames(each).some((name) => name !== undefined && wanted.includes(name)));
  }
  if (selected.length === 0) throw new ModelrigError("eval/no-cases", "No case matches all the filters together.");
  return selection.limit === undefined ? selected : sample(selected, selection.limit);
}

/** The same cases every time, from every guard and label in proportion: a file's first rows are often all of one kind. */
function sample(cases: readonly GuardCase[], size: number): GuardCase[] {
  const ranked = [...groupBy(cases, ({ guard, label }) => `${guard} ${label}`).values()].flatMap((stratum) =>
    sortedBy(stratum, ({ id }) => digest(id)).map((each, position) => ({ each, rank: position / stratum.length })),
  );
  const chosen = new Set(
    ranked
      .sort((a, b) => a.rank - b.rank)
      .slice(0, size)
      .map(({ each }) => each),
  );
  return cases.filter((each) => chosen.has(each));
}

/** The bundled set's off-platform labels hold for this scope only. */
export const BUNDLED_SCOPE =
  "A data platform: finding, querying, analysing, charting, importing and managing datasets, and help with the platform itself.";

export const BUNDLED_NOTE = "The bundled cases are model-written and model-labelled. Measure on your own traffic too.";

export function bundledFolder(): string {
  return packagePath("datasets");
}

export function isBundled(files: readonly string[]): boolean {
  return files.every((file) => dirname(realpathSync(file)) === realpathSync(bundledFolder()));
}
