import { ModelrigError } from "../base/errors.js";
import { readDataset } from "../trials/read-dataset.js";
import type { Scenario } from "./scenario.js";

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
