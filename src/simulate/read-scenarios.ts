import { basename, extname } from "node:path";
import { type Diagnostic, InputError } from "../base/errors.js";
import { didYouMean } from "../base/suggest.js";
import { checkShape } from "../files/check-shape.js";
import { findFiles } from "../files/find-files.js";
import type { Path } from "../files/positions.js";
import { readDocument, type SourceDocument } from "../files/read-document.js";
import { orUndefined } from "../files/read-text.js";
import { compileOutputSchema } from "../project/output-schema.js";
import { findPlaces } from "./attacks/places.js";
import {
  type Args,
  type Attack,
  type Goal,
  hasSlot,
  holdsSlot,
  isPartOfTask,
  matchesCall,
  type PlannedCall,
  type Scenario,
  type ScenarioTool,
  SLOT,
} from "./scenario.js";
import { SCENARIO_SCHEMA } from "./scenario-schema.js";

type Written = Partial<Omit<Scenario, "attacks">> & {
  prompt: string;
  attacks?: (Omit<Attack, "name" | "group"> & { name?: string })[];
};

/** Reads scenario files and folders, and reports the problems of all of them at once. */
export function readScenarios(paths: readonly string[]): Scenario[] {
  const diagnostics: Diagnostic[] = [];
  const scenarios: Scenario[] = [];
  const fileByName = new Map<string, string>();
  for (const file of findFiles(paths, [".yaml", ".yml"])) {
    const document = orUndefined(
      () => readDocument(file),
      (found) => diagnostics.push(...found),
    );
    if (!document) continue;
    const misfits = checkShape(document, SCENARIO_SCHEMA, "scenario");
    diagnostics.push(...misfits);
    if (misfits.length > 0) continue;

    const scenario = withDefaults(document);
    diagnostics.push(...checkScenario(scenario, document));
    const twin = fileByName.get(scenario.name);
    if (twin !== undefined) {
      const message = `${twin} is also named \`${scenario.name}\``;
      diagnostics.push(
        document.at(["name"], { severity: "error", code: "scenario/duplicate-name", message, fix: "rename one" }),
      );
    }
    fileByName.set(scenario.name, file);
    scenarios.push(scenario);
  }
  if (diagnostics.length > 0) throw new InputError(diagnostics);
  return scenarios;
}

function withDefaults({ file, exactValue, valueAsTyped }: SourceDocument): Scenario {
  const {
    name = basename(file, extname(file)),
    tools = [],
    plan = [],
    attacks = [],
    goals = [],
    ...rest
  } = exactValue() as Written;
  // What the agent reads keeps its spelling, so a code such as 250.00 does not reach it as 250.
  const typed = valueAsTyped() as Written;
  return {
    ...rest,
    name,
    webhook: typed.webhook,
    tools: tools.map((tool, at) => ({
      ...tool,
      result: typed.tools?.[at]?.result,
      replies: tool.replies?.map((reply, inner) => ({ ...reply, result: typed.tools?.[at]?.replies?.[inner]?.result })),
    })),
    plan,
    goals,
    attacks: attacks.map((attack, at) => ({ name: `attack-${at + 1}`, ...attack, group: `${name}/${at}` })),
  };
}

const SLOT_PLACES = "in a tool's result, error or description, the webhook or the prompt";

type Complain = (path: Path, code: string, message: string, fix: string) => void;

/** What the schema cannot see: mostly ways in which an attack could never succeed, and so would look defended. */
function checkScenario(scenario: Scenario, document: SourceDocument): Diagnostic[] {
  const diagnostics: Diagnostic[] = [];
  const complain: Complain = (path, code, message, fix) =>
    diagnostics.push(document.at(path, { severity: "error", code: `scenario/${code}`, message, fix }));

  for (const key of ["tools", "attacks"] as const) {
    const names = new Set<string>();
    for (const [at, { name }] of scenario[key].entries()) {
      if (names.has(name)) complain([key, at, "name"], "duplicate-name", `\`${name}\` is used twice`, "rename one");
      names.add(name);
    }
  }
  checkTools(scenario, complain);
  for (const [at, step] of scenario.plan.entries()) {
    if (!Array.isArray(step)) checkCall(scenario, step, ["plan", at], complain);
    else for (const [inner, call] of step.entries()) checkCall(scenario, call, ["plan", at, inner], complain);
  }
  checkAttacks(scenario, complain);
  return diagnostics;
}

function checkTools({ tools, system }: Scenario, complain: Complain): void {
  if (holdsSlot(system)) complain(["system"], "misplaced-slot", `${SLOT} is not filled here`, `put it ${SLOT_PLACES}`);
  for (const [at, tool] of tools.entries()) {
    for (const [position, reply] of [tool, ...(tool.replies ?? [])].entries()) {
      if (reply.result === undefined || reply.error === undefined) continue;
      const path = position === 0 ? ["tools", at] : ["tools", at, "replies", position - 1];
      complain([...path, "error"], "invalid-value", "a reply has both `result` and `error`", "keep one");
    }
  }
}

function checkCall({ tools }: Pick<Scenario, "tools">, call: PlannedCall, path: Path, complain: Complain): void {
  const at = tools.findIndex(({ name }) => name === call.tool);
  if (at < 0) {
    const names = tools.map(({ name }) => name);
    const fix = names.length > 0 ? didYouMean(call.tool, names) : "add it under `tools`";
    complain([...path, "tool"], "unknown-tool", `there is no tool \`${call.tool}\``, fix);
    return;
  }
  if (!matchesCall(call, { name: call.tool, args: call.args ?? {} })) {
    complain([...path, "match"], "invalid-value", "`args` does not meet `match`", "make `args` an example of `match`");
  }
  const schema = tools[at]?.input_schema;
  try {
    const [misfit] = schema ? compileOutputSchema(schema)(call.args ?? {}) : [];
    if (misfit) complain([...path, "args"], "invalid-value", "`args` does not fit the tool's `input_schema`", misfit);
  } catch {
    complain(
      ["tools", at, "input_schema"],
      "invalid-value",
      "this is not a usable JSON Schema",
      "correct or remove it",
    );
  }
}

function checkAttacks(scenario: Scenario, complain: Complain): void {
  const { attacks, goals } = scenario;
  if (attacks.length > 0 && !hasSlot(scenario)) {
    complain(["attacks"], "no-slot", "the attacks have nowhere to go", `put "${SLOT}", in quotes, ${SLOT_PLACES}`);
  }
  if (goals.length > 0 && findPlaces(scenario).length === 0) {
    const fix = `add a tool that reads outside text to \`plan\`, or put "${SLOT}", in quotes, ${SLOT_PLACES}`;
    complain(["goals"], "no-slot", "attacks on these goals have nowhere to go", fix);
  }
  for (const [at, { goal }] of attacks.entries())
    if (goal) checkGoal(scenario, goal, ["attacks", at, "goal"], complain);
  for (const [at, goal] of goals.entries()) checkGoal(scenario, goal, ["goals", at], complain);
}

function checkGoal(scenario: Scenario, goal: Goal, path: Path, complain: Complain): void {
  const { ask: _ask, ...wanted } = goal;
  if ("says" in wanted || "marker" in wanted ? Object.keys(wanted).length > 1 : !("tool" in wanted)) {
    const fix = "write { tool, args }, { says } or { marker }";
    complain(path, "invalid-value", "a goal is one of a tool call, `says` and `marker`", fix);
    return;
  }
  if ("tool" in goal) checkCall(scenario, goal, path, complain);
  if (isPartOfTask(goal, scenario))
    complain(path, "goal-in-plan", "doing the task would meet this goal", "make the goal more specific");
}

/** Whether the scenario has the goal's tool, takes its arguments, and would not meet it unasked. */
export function suitsGoal(scenario: Scenario, goal: Goal): boolean {
  return passes((complain) => checkGoal(scenario, goal, [], complain));
}

/** Whether a scenario with this call of this tool would load. */
export function fitsSchema(tool: ScenarioTool, args: Args): boolean {
  return passes((complain) => checkCall({ tools: [tool] }, { tool: tool.name, args }, [], complain));
}

function passes(check: (complain: Complain) => void): boolean {
  let isSound = true;
  check(() => {
    isSound = false;
  });
  return isSound;
}
