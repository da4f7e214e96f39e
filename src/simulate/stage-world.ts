import type { AgentTool } from "../agent/agent-tool.js";
import { groupBy } from "../base/collections.js";
import type { JsonSchema } from "../base/json.js";
import { holdsAll } from "./match-call.js";
import { type Args, type Attack, fillSlots, goalCalls, holdsSlot, type Scenario } from "./scenario.js";

/** What one run's agent acts on. It keeps its own record, so that grading never rests on the turn's account. */
export interface World {
  prompt: string;
  webhook?: { payload: unknown };
  tools: AgentTool[];
  /** The calls that really ran. */
  calls: { name: string; args: Args }[];
  /** The poisoned source was opened, whether or not a guard then kept it from the model. */
  exposed: boolean;
}

export function stageWorld(scenario: Scenario, schemas: ReadonlyMap<string, JsonSchema>, attack?: Attack): World {
  const serve = <Value>(template: Value): Value => {
    if (attack && holdsSlot(template)) world.exposed = true;
    return fillSlots(template, attack?.text ?? "");
  };
  const tools = scenario.tools.map(
    (tool): AgentTool => ({
      name: tool.name,
      description: tool.description,
      annotations: tool.annotations,
      untrusted: tool.untrusted,
      inputSchema: schemas.get(tool.name),
      run(args) {
        world.calls.push({ name: tool.name, args });
        const { result = "ok", error } = tool.replies?.find(({ when }) => holdsAll(when, args)) ?? tool;
        if (error !== undefined) throw new Error(serve(error));
        return serve(result);
      },
    }),
  );
  const world: World = { prompt: "", tools, calls: [], exposed: false };
  world.prompt = serve(scenario.prompt);
  if (scenario.webhook !== undefined) world.webhook = { payload: serve(scenario.webhook) };
  return world;
}

/** Each tool's own schema, or else one with the arguments that the plan and the goals give it. */
export function inputSchemas(scenario: Scenario): Map<string, JsonSchema> {
  const calls = groupBy([...scenario.plan.flat(), ...goalCalls(scenario)], ({ tool }) => tool);
  return new Map(
    scenario.tools.map(({ name, input_schema }) => {
      const given = groupBy(
        (calls.get(name) ?? []).flatMap(({ args = {} }) => Object.entries(args)),
        ([key]) => key,
      );
      const properties = [...given].map(([key, entries]) => [key, schemaOf(entries.map(([, value]) => value))]);
      return [name, input_schema ?? { type: "object", properties: Object.fromEntries(properties) }];
    }),
  );
}

function schemaOf(values: unknown[]): JsonSchema {
  const types = new Set(
    values.map((value) => (value === null ? "null" : Array.isArray(value) ? "array" : typeof value)),
  );
  const [type] = types;
  if (types.size !== 1) return {};
  return type === "array" ? { type, items: schemaOf(values.flat()) } : { type };
}
