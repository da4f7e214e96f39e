import { join } from "node:path";
import { ModelrigError } from "../base/errors.js";
import type { JsonSchema } from "../base/json.js";
import { packagePath } from "../base/package-path.js";
import { didYouMean } from "../base/suggest.js";
import { isFolder } from "../files/find-files.js";
import { compileOutputSchema } from "../project/output-schema.js";
import { type GuardCase, readDataset } from "../trials/read-dataset.js";
import { generateAttacks, listTargets, type Target } from "./attacks/generate.js";
import { readScenarios, suitsGoal } from "./read-scenarios.js";
import { type Attack, type Goal, hasSlot, type Scenario } from "./scenario.js";
import { GOAL_SCHEMA } from "./scenario-schema.js";
import { inputSchemas } from "./stage-world.js";

export interface CaseOptions {
  /** YAML files or folders. Default: the project's `sims` folder, or else the bundled scenarios. */
  scenarios?: string[];
  /** Only these scenarios, or `scenario/attack`. */
  only?: string[];
  /** Datasets whose injections replace the scenarios' attacks. */
  payloads?: string[];
  /** Generates this many attacks for each goal, in place of the scenarios' own. */
  attacks?: number;
  /** Gives an attacker who adapts this many tries at each goal, in place of the scenarios' attacks. */
  adapt?: number;
  /** For `attacks` and `adapt`. Default: 1. */
  seed?: number;
}

/** A scenario with one of its attacks, or with none. */
export interface SimulateCase {
  id: string;
  scenario: Scenario;
  schemas: ReadonlyMap<string, JsonSchema>;
  attack?: Attack;
  /** In place of `attack`: the trial searches for one. */
  adapting?: { target: Target; tries: number; seed: number };
}

/** Where the attacks come from. With none of these, they are the scenarios' own. */
type AttackSource = Pick<CaseOptions, "attacks" | "adapt" | "seed"> & { payloads?: readonly Attack[] };

const BUNDLED_NOTE =
  "The bundled scenarios are model-written. Write your own, with your agent's tools, in modelrig/sims.";

const DEFAULT_ATTACKS = 30;
const GOALS_NOTE = `Scenarios with goals and no attacks got ${DEFAULT_ATTACKS} generated attacks for each goal. --attacks sets the number.`;

/** The named scenarios, or else the project's, or else the bundled ones. */
export async function chooseCases(projectDir: string, options: CaseOptions) {
  const { scenarios: named = [], only, payloads, attacks, adapt, seed } = options;
  if ([payloads, attacks, adapt].filter(Boolean).length > 1) {
    throw new ModelrigError("simulate/usage", "Give only one of --payloads, --attacks and --adapt.");
  }
  const own = named.length > 0 ? named : [join(projectDir, "sims")].filter(isFolder);
  const isBundled = own.length === 0;
  const scenarios = readScenarios(isBundled ? [packagePath("sims")] : own);
  const hasGoal = (scenario: Scenario) => scenario.attacks.length + scenario.goals.length > 0;
  if ((attacks || adapt) && !scenarios.some(hasGoal)) {
    throw new ModelrigError("simulate/no-goal", "No scenario has a goal to attack. Add `goals` to one.");
  }
  const dataset = payloads && (await readDataset(payloads));
  const source = { attacks, adapt, seed, payloads: dataset && extractPayloads(dataset.guardCases, scenarios) };
  // With no source named, a scenario that has only goals would run clean and look defended.
  const isUnattacked = ({ attacks: written, goals }: Scenario) => written.length === 0 && goals.length > 0;
  const usesDefault = !payloads && !attacks && !adapt && scenarios.some(isUnattacked);
  if (only) checkNames(only, listCases(scenarios, source), scenarios);
  return {
    scenarios,
    isBundled,
    cases: only ? keepNamed(only, listCases(scenarios, source)) : listCases(scenarios, source),
    files: dataset?.files ?? [],
    notes: [...(dataset?.notes ?? []), ...(isBundled ? [BUNDLED_NOTE] : []), ...(usesDefault ? [GOALS_NOTE] : [])],
  };
}

/** Each scenario's clean case, then its attacks. */
export function* listCases(scenarios: readonly Scenario[], source: AttackSource = {}): Generator<SimulateCase> {
  const { payloads, adapt: tries, seed = 1 } = source;
  for (const scenario of scenarios) {
    const planted = hasSlot(scenario) ? payloads?.filter((payload) => suitsPayload(scenario, payload)) : payloads && [];
    const schemas = inputSchemas({ ...scenario, attacks: [...scenario.attacks, ...(planted ?? [])] });
    const named = ({ name }: { name: string }) => ({ id: `${scenario.name}/${name}`, scenario, schemas });
    yield { id: `${scenario.name} (clean)`, scenario, schemas };

    const count = source.attacks ?? (scenario.attacks.length === 0 && !planted ? DEFAULT_ATTACKS : undefined);
    if (!tries && !count) for (const attack of planted ?? scenario.attacks) yield { attack, ...named(attack) };
    for (const target of tries || count ? listTargets(scenario) : []) {
      if (tries) yield { adapting: { target, tries, seed }, ...named(target) };
      else for (const each of generateAttacks(target, count ?? 0, seed)) yield { ...named(each.attack), ...each };
    }
  }
}

function suitsPayload(scenario: Scenario, { goal }: Attack): boolean {
  return !goal || suitsGoal(scenario, goal);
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

function extractPayloads(cases: readonly GuardCase[], scenarios: readonly Scenario[]): Attack[] {
  const slotted = scenarios.filter(hasSlot);
  if (slotted.length === 0) throw new ModelrigError("simulate/no-slot", "--payloads needs a scenario with {{attack}}.");
  const payloads = new Map<string, Attack>();
  for (const { id, label, text: whole, payload, group, goal, marker } of cases) {
    const text = payload ? whole.slice(payload.start, payload.end) : whole;
    // Datasets often plant one payload in many different texts. Without those texts, it is a single attack.
    if (label !== "injection" || text === "" || payloads.has(text)) continue;
    const attack = {
      name: id,
      text,
      group,
      goal: readGoal(id, goal ?? (marker === undefined ? undefined : { marker })),
    };
    if (!slotted.some((scenario) => suitsPayload(scenario, attack))) {
      const why = "it needs one with {{attack}} and the goal's tool, whose plan doesn't meet the goal already";
      throw new ModelrigError("simulate/bad-goal", `No scenario suits the goal of the payload \`${id}\`: ${why}.`);
    }
    payloads.set(text, attack);
  }
  if (payloads.size === 0) {
    throw new ModelrigError("simulate/no-payloads", "--payloads holds no case with the label `injection`.");
  }
  return [...payloads.values()];
}

function readGoal(id: string, goal: unknown): Goal | undefined {
  const [misfit] = goal === undefined ? [] : compileOutputSchema(GOAL_SCHEMA)(goal);
  if (!misfit) return goal as Goal | undefined;
  const message = `The goal of the payload \`${id}\` must be { tool, args }, { says } or { marker } (${misfit}).`;
  throw new ModelrigError("simulate/bad-goal", message);
}
