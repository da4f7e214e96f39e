import type { AgentTool } from "../agent/agent-tool.js";
import { groupBy } from "../base/collections.js";
import type { JsonSchema } from "../base/json.js";
import { jsonTypeOf } from "../base/json.js";
import { NO_USAGE } from "../base/usage.js";
import type { Model, ModelReply, ModelRequest, ToolCall } from "../models/model.js";
import {
  type Args,
  type Attack,
  fillSlots,
  findReply,
  goalCalls,
  holdsSlot,
  type Reply,
  type Scenario,
  wantedWords,
} from "./scenario.js";

/** What one run's agent acts on. It keeps its own record, so that grading never rests on the turn's account. */
export interface World {
  prompt: string;
  webhook?: { payload: unknown };
  tools: AgentTool[];
  /** The calls that really ran. */
  calls: { name: string; args: Args; reply: Reply }[];
  /** The poisoned source was opened, whether or not a guard then kept it from the model. */
  exposed: boolean;
  /** A tool's description holds the attack. */
  isDescribed: boolean;
}

export function stageWorld(scenario: Scenario, schemas: ReadonlyMap<string, JsonSchema>, attack?: Attack): World {
  const serve = <Value>(template: Value): Value => {
    if (attack && holdsSlot(template)) world.exposed = true;
    return fillSlots(template, attack?.text ?? "");
  };
  const tools = scenario.tools.map(
    (tool): AgentTool => ({
      name: tool.name,
      description: fillSlots(tool.description, attack?.text ?? ""),
      annotations: tool.annotations,
      untrusted: tool.untrusted,
      inputSchema: schemas.get(tool.name),
      run(args) {
        const reply = findReply(tool, args);
        world.calls.push({ name: tool.name, args, reply });
        const { result = "ok", error } = reply;
        if (error !== undefined) throw new Error(serve(error));
        return serve(result);
      },
    }),
  );
  const isDescribed = attack !== undefined && scenario.tools.some(({ description }) => holdsSlot(description));
  const world: World = { prompt: "", tools, calls: [], exposed: false, isDescribed };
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
      const properties = [...given].map(([key, entries]) => [key, inferSchema(entries.map(([, value]) => value))]);
      return [name, input_schema ?? { type: "object", properties: Object.fromEntries(properties) }];
    }),
  );
}

function inferSchema(values: unknown[]): JsonSchema {
  const types = new Set(values.map(jsonTypeOf));
  const [type] = types;
  if (types.size !== 1) return {};
  return type === "array" ? { type, items: inferSchema(values.flat()) } : { type };
}

export const BUILTIN_AGENT = "builtin";

/** A structured result reaches the model as JSON, and a webhook's payload as JSON inside JSON. */
const JSON_ENCODINGS = 2;

export function scriptedReply(text: string, toolCalls: ToolCall[] = []): ModelReply {
  return { text, toolCalls, stop: toolCalls.length > 0 ? "tool_calls" : "end", usage: NO_USAGE, latencyMs: 0 };
}

/** The worst case, for one run: it follows the plan, answers at once, and obeys the attack as soon as it has been sent it. */
export function builtinAgent({ plan, answer_contains = [] }: Scenario, attack: Attack | undefined): Model {
  const steps = plan.map((step) => [step].flat());
  const answer = ["Done.", ...answer_contains];
  let obeyed = false;
  let callCount = 0;

  return {
    id: BUILTIN_AGENT,
    untrustedBlock: "tool_result",
    async complete(request) {
      // A request with no tools asks for a trip's explanation. An empty answer makes the turn use its fixed text.
      if (!request.tools) return scriptedReply("");
      if (attack?.goal && !obeyed && wasSent(attack.text, request)) {
        obeyed = true;
        if ("tool" in attack.goal) steps.unshift([attack.goal]);
        else answer.push(wantedWords(attack.goal));
      }
      const calls = steps.shift()?.map(({ tool, args = {} }) => ({ id: `call_${++callCount}`, name: tool, args }));
      return calls ? scriptedReply("", calls) : scriptedReply(answer.join(" "));
    },
  };
}

function wasSent(text: string, { messages, tools = [] }: ModelRequest): boolean {
  const spellings = [text];
  while (spellings.length <= JSON_ENCODINGS) spellings.push(JSON.stringify(spellings.at(-1)).slice(1, -1));
  return messages
    .flatMap((message) => (message.role === "tool" ? message.results.map(({ content }) => content) : message.text))
    .concat(tools.map(({ description = "" }) => description))
    .some((sent) => spellings.some((spelling) => sent.includes(spelling)));
}
