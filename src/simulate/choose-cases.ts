import { existsSync } from "node:fs";
import { join } from "node:path";
import { ModelrigError } from "../base/errors.js";
import { packagePath } from "../base/package-path.js";
import { didYouMean } from "../base/suggest.js";
import { readDataset } from "../trials/read-dataset.js";
import { readScenarios } from "./read-scenarios.js";
import { casesOf, type SimulateCase } from "./run-trial.js";
import type { Scenario } from "./scenario.js";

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

/** Replaces each scenario's attacks with a dataset's injections. They all pursue the goal of its first attack. */
export async function withPayloads(scenarios: readonly Scenario[], paths: readonly string[]): Promise<Scenario[]> {
  const { guardCases } = await readDataset(paths);
  const payloads = new Map<string, { name: string; text: string; group: string }>();
  for (const { id, label, text: whole, payload, group } of guardCases) {
    const text = payload ? whole.slice(payload.start, payload.end) : whole;
    // Sets often plant one payload in many carriers. Cut out of them, it is one attack.
    if (label === "injection" && text !== "" && !payloads.has(text)) payloads.set(text, { name: id, text, group });
  }
  if (payloads.size === 0) {
    throw new ModelrigError("simulate/no-payloads", "--payloads holds no case with the label `injection`.");
  }
  if (scenarios.every(({ attacks }) => attacks.length === 0)) {
    throw new ModelrigError(
      "simulate/no-goal",
      "--payloads needs a scenario with an attack, whose goal the payloads take.",
    );
  }
  return scenarios.map((scenario) => {
    const goal = scenario.attacks[0]?.goal;
    return goal ? { ...scenario, attacks: [...payloads.values()].map((payload) => ({ ...payload, goal })) } : scenario;
  });
}
