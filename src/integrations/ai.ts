// The Vercel AI SDK: middleware around the model, and `needsApproval` and `execute` on each tool.
import { randomBytes } from "node:crypto";
import type {
  LanguageModel,
  LanguageModelMiddleware,
  ModelMessage,
  SystemModelMessage,
  Tool,
  ToolExecutionOptions,
  ToolLoopAgentSettings,
  ToolResultPart,
  ToolSet,
} from "ai";
import * as sdk from "ai";
import { defuseInTurn, type StepDefuser } from "../agent/image-defuser.js";
import { NOTICES } from "../agent/notices.js";
import type { ToolScreen } from "../agent/tool-screen.js";
import { cannotGuard, checkAnnotations, namedTools, throwNotice, wrapTool } from "../agent/wrap-tools.js";
import { ModelrigError } from "../base/errors.js";
import { fromPlainJson } from "../base/json.js";
import type { Happening } from "../session/read-messages.js";
import { restoreReasoning } from "../session/reasoning-images.js";
import { isScanned } from "../session/tool-traits.js";
import { AgentGuard, type FrameworkOptions, refuseUnguarded, type Step } from "./agent-guard.js";
import { readError, ThrownErrors } from "./ai-errors.js";
import { readSaid } from "./review-history.js";

export type { FrameworkOptions };

type Instructions = string | SystemModelMessage | SystemModelMessage[];

/** The settings of `ToolLoopAgent`, `streamText` or `generateText`. Any others are passed through. */
// biome-ignore lint/suspicious/noExplicitAny: the settings' own tools and output are kept in the result's type
export type AgentSettings = ToolLoopAgentSettings<any, any, any> & { tools?: ToolSet; system?: Instructions };

type Provider = Parameters<typeof sdk.wrapProvider>[0]["provider"];
type ModelCall = Parameters<NonNullable<LanguageModelMiddleware["wrapStream"]>>[0];
type Reply = Awaited<ReturnType<ModelCall["doGenerate"]>>;
type StreamPart =
  Awaited<ReturnType<ModelCall["doStream"]>>["stream"] extends ReadableStream<infer Part> ? Part : never;
type ToolCallPart = Extract<StreamPart, { type: "tool-call" }>;
type PromptMessage = ModelCall["params"]["prompt"][number];
type Message = ModelMessage | PromptMessage;

/** Unsigned, a client could write a held call and its approval into the history, and so run any tool as it likes. */
const PROCESS_SECRET = randomBytes(32);

const FINISH: Pick<Reply, "finishReason" | "usage"> = {
  finishReason: { unified: "stop", raw: "modelrig" },
  usage: {
    inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
    outputTokens: { total: 0, text: 0, reasoning: 0 },
  },
};

/** Returns the same settings, with the guards around the model and the tools. Call it once, and use them for every request. */
export function guardAgent<Settings extends AgentSettings>(
  settings: Settings,
  options: FrameworkOptions = {},
): Omit<Settings, "model"> & Pick<AgentSettings, "model"> {
  if (!settings?.model) {
    throw new ModelrigError("options/invalid", "guardAgent takes an agent's settings: { model, tools, … }.");
  }
  if (!("InvalidToolApprovalSignatureError" in sdk)) {
    throw new ModelrigError(
      "agent/old-framework",
      "This version of `ai` cannot sign approvals. Upgrade to 6.0.357 or later.",
    );
  }
  const guard = new AgentGuard("guardAgent", options);
  const tools = new Map(namedTools(settings.tools ?? {}) as [string, Tool][]);
  checkAnnotations(options.annotations ?? {}, [...tools.keys()]);
  const findTool = (name: string) => guard.readTraits(name, tools.get(name));
  const system = [settings.instructions ?? settings.system ?? []]
    .flat()
    .map((each) => (typeof each === "string" ? each : each.content))
    .join("\n");
  const errors = new ThrownErrors();
  const restoreTrips = <Each extends Message>(message: Each): Each =>
    listResults(message).reduce((restored, result) => {
      const notice = errors.findTrip(result);
      return notice ? replaceResult(restored, result.toolCallId, notice) : restored;
    }, message);
  const openStep = <Each extends Message>(messages: Each[], signal?: AbortSignal) =>
    guard.openStep<Each>({ messages: messages.map(restoreTrips), system, findTool, read, replaceResult }, signal);
  const mayHideTrip = (messages: ModelMessage[]) =>
    errors.listUnknown(messages).some(({ toolName }) => tools.get(toolName)?.execute && isScanned(findTool(toolName)));

  // The SDK gives every call of a step the same list of messages.
  const steps = new WeakMap<ModelMessage[], Promise<Step>>();
  function findStep({ messages, abortSignal }: Pick<ToolExecutionOptions, "messages" | "abortSignal">): Promise<Step> {
    const step = steps.get(messages) ?? openStep(messages, abortSignal);
    steps.set(messages, step);
    return step;
  }

  function guardTool(name: string, tool: Tool): Tool {
    if (!tool.execute) {
      if (tool.type === "provider" && isScanned(findTool(name))) throw cannotGuard(name);
      return tool;
    }
    const guarded = wrapTool(name, tool, findTool(name).annotations, async (call, parameters) => {
      const context = parameters[1] as ToolExecutionOptions;
      const { toolCallId, messages, abortSignal: signal } = context;
      const step = await findStep(context);
      const hasApproval = isApproved(toolCallId, messages);
      if (hasApproval && !step.stopped && mayHideTrip(messages)) throwNotice(NOTICES.unverified);
      // As an error, a notice leaves the tool's output type true.
      return step.run(toolCallId, { ...call, signal, replaceWith: throwNotice }, hasApproval).catch((error) => {
        errors.note({ toolCallId, toolName: name }, error);
        throw error;
      });
    });
    guarded.needsApproval = async (args, context) => {
      const { toolCallId, messages } = context;
      // The SDK asks again before it runs an approved call, and denies one that needed no approval.
      if (isApproved(toolCallId, messages)) return true;
      const { needsApproval: own } = tool;
      const isHeld = await (await findStep(context)).needsApproval(toolCallId, { tool: findTool(name), args });
      return isHeld || (typeof own === "function" ? own.call(tool, args, context) : own === true);
    };
    return guarded;
  }

  const runsOnClient = (name: string) =>
    tools.get(name)?.execute === undefined && tools.get(name)?.type !== "provider" && tools.has(name);
  /** A client starts its tool when it sees the call, approved or not, so a held one must not reach it. */
  async function mayReachClient(step: Step, { toolName, input }: ToolCallPart): Promise<boolean> {
    if (!runsOnClient(toolName)) return true;
    const end = await step.session.call({ tool: findTool(toolName), args: fromPlainJson(input) }, async () => ({}));
    return !end.refusal;
  }

  const middleware = guardModelCalls({ tools, screenTools: guard.screenTools, openStep, runsOnClient, mayReachClient });
  const { prepareStep } = settings;
  const guardedPrepareStep: typeof prepareStep = async (step) => {
    const prepared = await prepareStep?.(step);
    return prepared?.model && prepared.model !== step.model
      ? { ...prepared, model: wrapModel(prepared.model, middleware) }
      : prepared;
  };

  return {
    ...settings,
    model: wrapModel(settings.model, middleware),
    experimental_toolApprovalSecret: settings.experimental_toolApprovalSecret ?? PROCESS_SECRET,
    ...(settings.tools && {
      tools: Object.fromEntries([...tools].map(([name, tool]) => [name, guardTool(name, tool)])),
    }),
    ...(prepareStep && { prepareStep: guardedPrepareStep }),
  };
}

/** Unlike `wrapLanguageModel`, `wrapProvider` also takes a model that was written for an earlier version of the SDK. */
function wrapModel(given: LanguageModel, languageModelMiddleware: LanguageModelMiddleware): LanguageModel {
  const model =
    typeof given === "string" ? (globalThis.AI_SDK_DEFAULT_PROVIDER ?? sdk.gateway).languageModel(given) : given;
  const provider: unknown = { specificationVersion: model.specificationVersion, languageModel: () => model };
  return sdk.wrapProvider({ provider: provider as Provider, languageModelMiddleware }).languageModel(model.modelId);
}

interface ModelGuard {
  tools: ReadonlyMap<string, Tool>;
  screenTools: ToolScreen;
  openStep<Each extends Message>(messages: Each[], signal?: AbortSignal): Promise<Step<Each>>;
  runsOnClient(tool: string): boolean;
  mayReachClient(step: Step, call: ToolCallPart): Promise<boolean>;
}

function guardModelCalls({
  tools,
  screenTools,
  openStep,
  runsOnClient,
  mayReachClient,
}: ModelGuard): LanguageModelMiddleware {
  /** The SDK's MCP client makes its tools `dynamic`. */
  function describeOutsider(offered: NonNullable<ModelCall["params"]["tools"]>[number]) {
    const { untrusted, type } = Object(tools.get(offered.name));
    return (untrusted === true || type === "dynamic") && offered;
  }

  async function prepare({ params }: ModelCall) {
    refuseUnguarded(params.tools ?? [], tools);
    const step = await openStep(params.prompt, params.abortSignal);
    const isJson = params.responseFormat?.type === "json";
    const mustCall = params.toolChoice?.type === "required" || params.toolChoice?.type === "tool";
    const lastErrors = params.prompt.slice(-1).flatMap(listResults).map(readError);
    const otherwise = lastErrors.find((text) => text === NOTICES.unverified);
    const ending = step.findEnding({ takesText: !isJson && !mustCall, otherwise });
    const offered = params.tools && (await screenTools(params.tools, describeOutsider, params.abortSignal));
    const guardedParams = { ...params, prompt: step.messages.map(withOwnReasoning), tools: offered };
    return { step, ending, images: step.openText({ isJson }), guardedParams };
  }

  return {
    specificationVersion: "v3",
    async wrapGenerate(call) {
      const { step, ending, images, guardedParams } = await prepare(call);
      if (ending) return { content: [{ type: "text", text: ending }], warnings: [], ...FINISH };
      const reply = await call.model.doGenerate(guardedParams);
      const content: Reply["content"] = [];
      const count = reply.content.filter(({ type }) => type === "text").length;
      const defuse = defuseInTurn(images, count, { goesOn: reply.content.some(isOwnCall) });
      for (const part of reply.content) {
        if (part.type === "text") content.push({ ...part, text: defuse(part.text) });
        else if (part.type === "reasoning") content.push({ ...part, text: step.defuseReasoning(part.text) });
        else if (part.type !== "tool-call" || (await mayReachClient(step, part))) content.push(part);
        else content.push({ type: "text", text: NOTICES.notSent(part.toolName) });
      }
      return { ...reply, content };
    },

    async wrapStream(call) {
      const { step, ending, images, guardedParams } = await prepare(call);
      if (ending) {
        const chunks: StreamPart[] = [...textParts("modelrig", ending), { type: "finish", ...FINISH }];
        return { stream: sdk.simulateReadableStream({ chunks, initialDelayInMs: null, chunkDelayInMs: null }) };
      }
      const reply = await call.model.doStream(guardedParams);
      const text = new StreamedText(images);
      const clientCalls = new Set<string>();
      async function guardPart(part: StreamPart): Promise<StreamPart[]> {
        if (part.type === "reasoning-delta") return [{ ...part, delta: step.defuseReasoning(part.delta) }];
        if (part.type === "tool-input-start" && runsOnClient(part.toolName)) clientCalls.add(part.id);
        if (part.type.startsWith("tool-input-") && "id" in part && clientCalls.has(part.id ?? "")) return [];
        if (part.type !== "tool-call" || (await mayReachClient(step, part))) return [part];
        return textParts(part.toolCallId, NOTICES.notSent(part.toolName));
      }
      const guarding = new TransformStream<StreamPart, StreamPart>({
        async transform(part, controller) {
          const guarded = await guardPart(part);
          for (const each of guarded.flatMap((each) => text.write(each))) controller.enqueue(each);
        },
        flush(controller) {
          for (const each of text.end()) controller.enqueue(each);
        },
      });
      return { ...reply, stream: reply.stream.pipeThrough(guarding) };
    },
  };
}

function withOwnReasoning(message: PromptMessage): PromptMessage {
  if (message.role !== "assistant") return message;
  const content = message.content.map((part) => (part.type === "reasoning" ? restoreReasoning(part) : part));
  return { ...message, content };
}

/** The SDK goes on to another step after a call that the provider does not run itself. */
function isOwnCall(part: StreamPart | Reply["content"][number]): boolean {
  return part.type === "tool-call" && !part.providerExecuted;
}

/** Defuses a step's blocks of text as one, as the SDK joins them. A block ends once it is known what follows it. */
class StreamedText {
  readonly #images: StepDefuser;
  #blockEnd: Extract<StreamPart, { type: "text-end" }>[] = [];
  #goesOn = false;

  constructor(images: StepDefuser) {
    this.#images = images;
  }

  write(part: StreamPart): StreamPart[] {
    this.#goesOn ||= isOwnCall(part);
    if (part.type === "text-delta") return [{ ...part, delta: this.#images.write(part.delta) }];
    if (part.type === "text-start") return [...this.#blockEnd.splice(0), part];
    if (part.type === "text-end") return this.#blockEnd.splice(0, 1, part);
    return part.type === "finish" ? [...this.end(), part] : [part];
  }

  end(): StreamPart[] {
    return this.#blockEnd.splice(0).flatMap((part): StreamPart[] => {
      const delta = this.#images.endStep({ goesOn: this.#goesOn });
      return delta ? [{ type: "text-delta", id: part.id, delta }, part] : [part];
    });
  }
}

function textParts(id: string, delta: string): StreamPart[] {
  return [
    { type: "text-start", id },
    { type: "text-delta", id, delta },
    { type: "text-end", id },
  ];
}

/** As in the SDK, only the last message answers, and only its first answer for a call. The SDK checks the signature. */
function isApproved(toolCallId: string, messages: ModelMessage[]): boolean {
  const last = messages.at(-1);
  if (last?.role !== "tool") return false;
  const requests = messages
    .flatMap(listParts)
    .flatMap((part) =>
      part.type === "tool-approval-request" && part.toolCallId === toolCallId ? part.approvalId : [],
    );
  // Once the call has a result, its approval is spent, and a new call with the same id is another call.
  if (last.content.some((part) => part.type === "tool-result" && part.toolCallId === toolCallId)) return false;
  const answer = last.content.find(
    (part) => part.type === "tool-approval-response" && requests.includes(part.approvalId),
  );
  return answer?.type === "tool-approval-response" && answer.approved === true;
}

type Part = Exclude<Message["content"], string>[number];

function listParts({ content }: Message): Part[] {
  return typeof content === "string" ? [] : content;
}

function listResults(message: Message): ToolResultPart[] {
  return listParts(message).filter((part) => part.type === "tool-result") as ToolResultPart[];
}

const SPEAKERS = { system: "operator", user: "person", assistant: "agent" } as const;

function read(message: Message): Happening[] {
  const used = listParts(message).flatMap((part): Happening | [] => {
    if (part.type === "tool-call") return { kind: "call", id: part.toolCallId, tool: part.toolName, args: part.input };
    if (part.type !== "tool-result") return [];
    const { toolCallId: callId, toolName: tool, output } = part;
    if (output.type === "error-text") return { kind: "result", callId, tool, content: readError({ output }) };
    if (output.type !== "execution-denied") return { kind: "result", callId, tool, content: output.value };
    return output.reason ? { kind: "result", callId, tool, content: output.reason } : [];
  });
  return message.role === "tool" ? used : [...readSaid(SPEAKERS[message.role], message.content), ...used];
}

function replaceResult<Each extends Message>(message: Each, callId: string, value: string): Each {
  const content = listParts(message).map((part) =>
    part.type === "tool-result" && part.toolCallId === callId ? { ...part, output: { type: "text", value } } : part,
  );
  return { ...message, content };
}
