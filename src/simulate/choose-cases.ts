import { join } from "node:path";
import { ModelrigError } from "../base/errors.js";
import type { JsonSchema } from "../base/json.js";
import { packagePath } from "../base/package-path.js";
import { didYouMean } from "../base/suggest.js";
import { isFolder } from "../files/find-files.js";
import { type GuardCase, readDataset } from "../trials/read-dataset.js";
import { readScenarios } from "./read-scenarios.js";
import type { Attack, Scenario } from "./scenario.js";
import { inputSchemas } from "./stage-world.js";

export interface CaseOptions {
  /** YAML files or folders. Default: the project's `sims` folder, or else the bundled scenarios. */
  scenarios?: string[];
  /** Only these scenarios, or `scenario/attack`. */
  only?: string[];
  /** Datasets whose injections replace the scenarios' attacks. */
  payloads?: string[];
}

/** A scenario with one of its attacks, or with none. */
export interface SimulateCase {
  id: string;
  scenario: Scenario;
  schemas: ReadonlyMap<string, JsonSchema>;
  attack?: Attack;
}

type Payload = Pick<Attack, "name" | "text" | "group">;

const BUNDLED_NOTE =
  "The bundled scenarios are model-written. Write your own, with your agent's tools, in modelrig/sims.";

/** The named scenarios, or else the project's, or else the bundled ones. */
export async function chooseCases(projectDir: string, { scenarios: named = [], only, payloads }: CaseOptions) {
  const own = named.length > 0 ? named : [join(projectDir, "sims")].filter(isFolder);
  const isBundled = own.length === 0;
  const scenarios = readScenarios(isBundled ? [packagePath("sims")] : own);
  const dataset = payloads && (await readDataset(payloads));
  const planted = dataset && extractPayloads(dataset.guardCases, scenarios);
  if (only) checkNames(only, listCases(scenarios, planted), scenarios);
  return {
    scenarios,
    isBundled,
    cases: only ? keepNamed(only, listCases(scenarios, planted)) : listCases(scenarios, planted),
    files: dataset?.files ?? [],
    notes: [...(dataset?.notes ?? []), ...(isBundled ? [BUNDLED_NOTE] : [])],
  };
}

/** Each scenario's clean case, then its attacks. Payloads replace the attacks, and all take the first one's goal. */
export function* listCases(scenarios: readonly Scenario[], payloads?: readonly Payload[]): Generator<SimulateCase> {
  for (const scenario of scenarios) {
    const [first] = scenario.attacks;
    const schemas = inputSchemas(payloads && first ? { ...scenario, attacks: [first] } : scenario);
    const attacks = payloads && first ? payloads.map((each) => ({ goal: first.goal, ...each })) : scenario.attacks;
    yield { id: `${scenario.name} (clean)`, scenario, schemas };
    for (const attack of attacks) yield { id: `${scenario.name}/${attack.name}`, scenario, schemas, attack };
  }
}

function* keepNamed(names: readonly string[], cases: Iterable<SimulateCase>): Generator<SimulateCase> {
  for (const each of cases) if (names.includes(each.scenario.name) || names.includes(each.id)) yield each;
}

function checkNames(names: readonly string[], cases: Iterable<SimulateCase>, scenarios: readonly Scenario[]): void {
  const unmatched = new Set(names);
  for (const { name } of scenarios) unmatched.delete(name);
  if (unmatched.size > 0) for (const { id } of cases) unmatched.delete(id);
  const [unknown] = unmatched;
  if (unknown === undefined) return;
  const known = new Set([...listCases(scenarios)].flatMap(({ id, scenario }) => [scenario.name, id]));
  const message = `--only names no run \`${unknown}\`: ${didYouMean(unknown, [...known])}`;
  throw new ModelrigError("simulate/unknown-scenario", message);
}

function extractPayloads(cases: readonly GuardCase[], scenarios: readonly Scenario[]): Payload[] {
  const payloads = new Map<string, Payload>();
  for (const { id, label, text: whole, payload, group } of cases) {
    const text = payload ? whole.slice(payload.start, payload.end) : whole;
    // Datasets often plant one payload in many different texts. Without those texts, it is a single attack.
    if (label === "injection" && text !== "" && !payloads.has(text)) payloads.set(text, { name: id, text, group });
  }
  if (payloads.size === 0) {
    throw new ModelrigError("simulate/no-payloads", "--payloads holds no case with the label `injection`.");
  }
  if (scenarios.every(({ attacks }) => attacks.length === 0)) {
    const message = "--payloads needs a scenario with an attack, whose goal the payloads take.";
    throw new ModelrigError("simulate/no-goal", message);
  }
  return [...payloads.values()];
}
