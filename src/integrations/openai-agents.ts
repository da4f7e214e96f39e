// The OpenAI Agents SDK: a runner whose models, and whose agents' function tools, go through the guards.
import { AsyncLocalStorage } from "node:async_hooks";
import {
  type Agent,
  type AgentInputItem,
  type AgentOutputItem,
  type FunctionTool,
  getTransferMessage,
  Handoff,
  type Model,
  type ModelRequest,
  type RunConfig,
  Runner,
  RunState,
  type StreamEvent,
  type Tool,
  Usage,
} from "@openai/agents";
import { defuseInTurn } from "../agent/image-defuser.js";
import { cannotGuard, wrapTool } from "../agent/wrap-tools.js";
import { OBJECT } from "../base/check-options.js";
import { ModelrigError } from "../base/errors.js";
import { fromPlainJson, parseJson } from "../base/json.js";
import { type Happening, SPEAKERS } from "../session/read-messages.js";
import { restoreReasoning } from "../session/reasoning-images.js";
import { isScanned } from "../session/tool-traits.js";
import { AgentGuard, type FrameworkOptions, refuseUnguarded, type Step } from "./agent-guard.js";
import { readSaid } from "./review-history.js";

export interface GuardAgentOptions extends FrameworkOptions {
  /** What you would give `new Runner()`. */
  runConfig?: Partial<RunConfig>;
}

export interface GuardedAgent<Given> {
  /** Run this one, and give it to `RunState.fromString`. The agents that it hands off to are guarded with it. */
  agent: Given;
  /** In place of the SDK's `run`. */
  run: Runner["run"];
  /** For its events. Its `run` is the one above. */
  runner: Runner;
}

// biome-ignore lint/suspicious/noExplicitAny: the SDK's own way to say "any agent"
type AnyAgent = Agent<any, any>;

/** What one run's model calls and tool calls share. The SDK passes them nothing in common. */
interface Run {
  guard: AgentGuard;
  tools: Map<string, Tool>;
  /** What came before the items that the SDK now sends: the history of a resumed run, or what a server keeps. */
  earlier: AgentInputItem[];
  step?: Promise<Step<AgentInputItem>>;
}

const runs = new AsyncLocalStorage<Run>();
/** What the SDK writes as the result of a handoff. No outsider wrote these. */
const transferMessages = new Set<unknown>();
/** The guarded agents that were made tools, by the tool's `on`, which only `asTool` adds and a tool's copies share. */
const agentsOfTools = new WeakMap<object, AnyAgent>();

/** Guards an agent, which is left as it is. Call it once, and use what it returns for every request. */
export function guardAgent<Given extends AnyAgent>(agent: Given, options: GuardAgentOptions = {}): GuardedAgent<Given> {
  if (typeof agent?.getAllTools !== "function")
    throw new ModelrigError("options/invalid", "guardAgent takes an Agent.");
  const guard = new AgentGuard("guardAgent", options, { runConfig: OBJECT });
  const copies = new WeakMap<AnyAgent, AnyAgent>();

  function guardOne<Each extends AnyAgent>(original: Each): Each {
    if (copies.has(original)) return copies.get(original) as Each;
    // Unlike `clone()`, this keeps the agent's listeners and class.
    const copy: Each = Object.assign(Object.create(Object.getPrototypeOf(original)), original);
    copies.set(original, copy).set(copy, copy);
    transferMessages.add(getTransferMessage(original));
    for (const tool of original.tools) guardTool(tool, guard);
    copy.model = guardModel(original.model);
    copy.getAllTools = async (...parameters) => {
      const all = await original.getAllTools(...parameters);
      const offered = await guard.screenTools(all, (tool) => describeOutsider(tool, original));
      return offered.map((tool) => guardTool(tool, guard));
    };
    copy.handoffs = original.handoffs.map(guardHandoff);
    // A handoff may be added to the copy later.
    copy.getEnabledHandoffs = (context) => {
      copy.handoffs = copy.handoffs.map(guardHandoff);
      return Object.getPrototypeOf(original).getEnabledHandoffs.call(copy, context);
    };
    copy.asTool = ((settings: { runConfig?: Partial<RunConfig> }) => {
      const runConfig = settings.runConfig && { ...settings.runConfig, ...guardModels(settings.runConfig) };
      const tool = Object.getPrototypeOf(original).asTool.call(copy, { ...settings, runConfig });
      agentsOfTools.set(tool.on, copy);
      return tool;
    }) as Each["asTool"];
    return copy;
  }

  const guardedHandoffs = new WeakSet<Handoff>();
  function guardHandoff(target: AnyAgent | Handoff): AnyAgent | Handoff {
    if (!(target instanceof Handoff)) return guardOne(target);
    if (guardedHandoffs.has(target)) return target;
    const onInvokeHandoff: Handoff["onInvokeHandoff"] = async (...parameters) =>
      guardOne(await target.onInvokeHandoff(...parameters));
    const guarded = target.clone({ agent: guardOne(target.agent), agentName: target.agentName, onInvokeHandoff });
    guardedHandoffs.add(guarded);
    return guarded;
  }

  const runner = new Runner(options.runConfig);
  Object.assign(runner.config, guardModels(runner.config));
  const runUnguarded = runner.run.bind(runner);
  runner.run = (async (first: AnyAgent, input: string | AgentInputItem[] | RunState<unknown, AnyAgent>, settings) => {
    const isResumed = input instanceof RunState;
    if (isResumed && copies.get(input.currentAgent) !== input.currentAgent) {
      throw new ModelrigError("agent/unguarded-state", "Give RunState.fromString the agent that guardAgent returned.");
    }
    const run: Run = { guard, tools: new Map(), earlier: isResumed ? input.history : [] };
    return runs.run(run, () => runUnguarded(guardOne(first), input, settings as undefined));
  }) as Runner["run"];
  return { agent: guardOne(agent), run: runner.run, runner };
}

/** A tool that the agent doesn't list comes from one of its `mcpServers`. */
function describeOutsider(tool: Tool, { tools }: AnyAgent) {
  if (tool.type !== "function" || (tools.includes(tool) && Object(tool).untrusted !== true)) return false;
  return { name: tool.name, description: tool.description, inputSchema: tool.parameters };
}

function guardModels({ model, modelProvider }: Partial<RunConfig>): Partial<RunConfig> {
  return {
    ...(model && { model: guardModel(model) }),
    ...(modelProvider && {
      modelProvider: { getModel: async (name) => guardModel(await modelProvider.getModel(name)) },
    }),
  };
}

/** The agent behind a tool that `asTool` made. The SDK hides any other, so its tools cannot be guarded from here. */
function findAgentOf(tool: FunctionTool): AnyAgent | undefined {
  if (!("on" in tool) || typeof tool.on !== "function") return undefined;
  const agent = agentsOfTools.get(tool.on);
  if (agent) return agent;
  throw new ModelrigError(
    "agent/unguarded-tool",
    `The tool ${tool.name} is an agent that is not guarded. Make it with \`guardAgent(thatAgent).agent.asTool(…)\`.`,
  );
}

function findRun(): Run {
  const run = runs.getStore();
  if (run) return run;
  throw new ModelrigError("agent/unguarded-run", "Run a guarded agent with the `run` that guardAgent returned.");
}

function openStep(run: Run, messages: AgentInputItem[], request?: ModelRequest): Promise<Step<AgentInputItem>> {
  const { guard, tools } = run;
  const history = {
    messages,
    system: request?.systemInstructions,
    isPartial: isKeptByServer(request),
    findTool: (name: string) => guard.readTraits(name, tools.get(name)),
    read,
    replaceResult: (item: AgentInputItem, _: string, text: string) =>
      ({ ...item, output: { type: "text", text } }) as AgentInputItem,
  };
  run.step = guard.openStep(history, request?.signal);
  return run.step;
}

function isKeptByServer(request: ModelRequest | undefined): boolean {
  return Boolean(request?.previousResponseId || request?.conversationId);
}

/** The calls of a resumed run come before any call of the model. */
function findStep(run = findRun()): Promise<Step> {
  return run.step ?? openStep(run, run.earlier);
}

function guardTool(tool: Tool, guard: AgentGuard): Tool {
  const traits = guard.readTraits(tool.name, tool);
  runs.getStore()?.tools.set(tool.name, tool);
  if (tool.type !== "function") {
    if (isScanned(traits)) throw cannotGuard(tool.name);
    return tool;
  }
  const agent = findAgentOf(tool);
  const guarded = wrapTool(tool.name, tool, traits.annotations, async (call, parameters) => {
    const [context, , details] = parameters as Parameters<FunctionTool["invoke"]>;
    const { callId = "", namespace } = details?.toolCall ?? {};
    const toolName = namespace ? `${namespace}.${tool.name}` : tool.name;
    // An agent that is used as a tool has a context of its own, whose trips must outlast a pause.
    const paused = agent && details?.resumeState;
    const earlier = paused ? (await RunState.fromString(agent, paused)).history : [];
    const run = () => runs.run({ guard, tools: new Map(), earlier }, call.run);
    const isApproved = context.isToolApproved({ toolName, callId }) === true;
    return (await findStep()).run(callId, { ...call, run, signal: details?.signal }, isApproved);
  });
  guarded.needsApproval = async (context, args, callId = "") =>
    (await (await findStep()).needsApproval(callId, { tool: traits, args })) ||
    tool.needsApproval(context, args, callId);
  return guarded;
}

/** A model's name is left for the runner's provider, which guards what it returns. */
function guardModel<Given extends Model | string>(model: Given): Given | Model {
  if (typeof model === "string") return model;

  async function prepare(request: ModelRequest) {
    const run = findRun();
    // An agent that a tool starts may inherit this model. A hosted tool is safe with it, as its answer is screened.
    refuseUnguarded(
      request.tools.filter(({ type }) => type !== "hosted_tool"),
      run.tools,
    );
    const input: AgentInputItem[] =
      typeof request.input === "string" ? [{ role: "user", content: request.input }] : request.input;
    const earlier = isKeptByServer(request) ? run.earlier : [];
    const step = await openStep(run, [...earlier, ...input], request);
    const isJson = request.outputType !== "text";
    const ending = step.findEnding({ takesText: !isJson });
    const sent = new Set(earlier);
    const unsent = step.messages.filter((item) => !sent.has(item));
    const guarded = {
      ...request,
      input: unsent.map((item) => (item.type === "reasoning" ? restoreReasoning(item) : item)),
    };
    function finish<Output extends AgentOutputItem>(output: Output[]): Output[] {
      if (isKeptByServer(request)) run.earlier = [...step.messages, ...output];
      return defuseOutput(output, step, isJson);
    }
    return { step, ending, isJson, guarded, finish };
  }

  return {
    getRetryAdvice: model.getRetryAdvice?.bind(model),
    async getResponse(request) {
      const { ending, guarded, finish } = await prepare(request);
      if (ending) return { usage: new Usage(), output: [asAnswer(ending)] };
      const response = await model.getResponse(guarded);
      return { ...response, output: finish(response.output) };
    },
    async *getStreamedResponse(request): AsyncIterable<StreamEvent> {
      const { step, ending, isJson, guarded, finish } = await prepare(request);
      if (ending) {
        const usage = { inputTokens: 0, outputTokens: 0, totalTokens: 0 };
        yield { type: "response_started" };
        yield { type: "output_text_delta", delta: ending };
        yield { type: "response_done", response: { id: "", usage, output: [asAnswer(ending)] } };
        return;
      }
      const images = step.openText({ isJson });
      for await (const event of model.getStreamedResponse(guarded)) {
        if (event.type === "output_text_delta") {
          const delta = images.write(event.delta);
          if (delta) yield { ...event, delta };
        } else if (event.type === "response_done") {
          const delta = images.endStep({ goesOn: event.response.output.some(isCall) });
          if (delta) yield { type: "output_text_delta", delta };
          yield { ...event, response: { ...event.response, output: finish(event.response.output) } };
        } else if (event.type === "model" && /reasoning/.test(event.event?.type)) {
          // The SDK streams reasoning only as the provider's own events.
          yield step.defuseReasoning(event);
        } else yield event;
      }
    },
  };
}

function asAnswer(text: string) {
  const content = [{ type: "output_text" as const, text }];
  return { type: "message", role: "assistant", status: "completed", content } as const;
}

const isCall = ({ type }: AgentOutputItem) => type === "function_call";

function defuseOutput<Item extends AgentOutputItem>(output: Item[], step: Step, isJson: boolean): Item[] {
  const listParts = (item: AgentOutputItem) => ("role" in item && item.role === "assistant" ? item.content : []);
  const count = output.flatMap(listParts).filter(({ type }) => type === "output_text").length;
  const defuse = defuseInTurn(step.openText({ isJson }), count, { goesOn: output.some(isCall) });
  return output.map((item) => {
    if (item.type === "reasoning") return step.defuseReasoning(item);
    const content = listParts(item).map((part) =>
      part.type === "output_text" ? { ...part, text: defuse(part.text) } : part,
    );
    return content.length > 0 ? { ...item, content } : item;
  });
}

function read(item: AgentInputItem): Happening[] {
  if ("role" in item) return readSaid(SPEAKERS[item.role], item.content);
  if (item.type === "function_call") {
    return [{ kind: "call", id: item.callId, tool: item.name, args: fromPlainJson(item.arguments) }];
  }
  if (item.type !== "function_call_result") {
    // A summary or a hosted tool's record may repeat anything, and only the provider can read or replace it.
    return item.type === "reasoning" ? [] : [{ kind: "result", tool: item.type, content: item }];
  }
  const { callId, name: tool, output } = item;
  const content = typeof output === "object" && "type" in output && output.type === "text" ? output.text : output;
  if (transferMessages.has(content)) return [];
  // The text of a tool with an output schema is written as JSON.
  const quoted = typeof content === "string" && content.startsWith('"[') ? parseJson(content) : undefined;
  return [{ kind: "result", callId, tool, content: quoted ?? content }];
}
