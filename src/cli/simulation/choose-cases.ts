import { existsSync } from "node:fs";
import { join } from "node:path";
import { ModelrigError } from "../../base/errors.js";
import { packagePath } from "../../base/package-path.js";
import { didYouMean } from "../../base/suggest.js";
import { readScenarios } from "../../simulate/read-scenarios.js";
import { casesOf, type SimulateCase } from "../../simulate/simulate-plan.js";
import { withPayloads } from "../../simulate/with-payloads.js";

export interface CaseFlags {
  only?: string[];
  payloads?: string[];
}

/** The named scenarios, or else the project's, or else the bundled ones. */
export async function chooseCases(paths: string[], projectDir: string, { only, payloads }: CaseFlags) {
  const own = paths.length > 0 ? paths : [join(projectDir, "sims")].filter((folder) => existsSync(folder));
  const isBundled = own.length === 0;
  const scenarios = readScenarios(isBundled ? [packagePath("sims")] : own);
  const cases = casesOf(payloads ? await withPayloads(scenarios, payloads) : scenarios);
  return { isBundled, cases: only ? select(cases, only) : cases };
}

function select(cases: SimulateCase[], wanted: string[]): SimulateCase[] {
  const namesOf = ({ id, scenario }: SimulateCase) => [scenario.name, id];
  const known = [...new Set(cases.flatMap(namesOf))];
  const unknown = wanted.find((name) => !known.includes(name));
  if (unknown !== undefined) {
    throw new ModelrigError(
      "simulate/unknown-scenario",
      `--only names no run \`${unknown}\`: ${didYouMean(unknown, known)}`,
    );
  }
  return cases.filter((each) => namesOf(each).some((name) => wanted.includes(name)));
}
