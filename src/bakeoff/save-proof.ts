import { writeProof } from "../project/proof.js";
import type { Route } from "../project/route.js";
import type { BakeoffRun } from "./bakeoff-run.js";

/** Records a run beside its route, and returns the file's path. A proof holds figures, and nothing of the cases. */
export function saveProof(route: Route, run: BakeoffRun): string {
  const { change, verdict, margin, conformance, value_accuracy, agreement } = run;
  const cases = run.cases.filter(({ rounds }) => rounds.some((round) => "agree" in round));
  const measured = Object.entries({ conformance, value_accuracy }).filter(([, { ci }]) => ci !== null);
  return writeProof(route, {
    change,
    verdict,
    model: run.models.spotlight,
    cases: new Set(cases.map(({ group }) => group)).size,
    margin,
    deltas: Object.fromEntries(measured),
    agreement,
    replayed: run.run.replayed_models.length > 0,
  });
}
