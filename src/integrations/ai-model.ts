// The guards around each call of a model in the Vercel AI SDK.
import type { LanguageModel, LanguageModelMiddleware, Tool } from "ai";
import * as sdk from "ai";
import { defuseInTurn, type StepDefuser } from "../agent/image-defuser.js";
import { NOTICES } from "../agent/notices.js";
import type { ToolScreen } from "../agent/tool-screen.js";
import { restoreReasoning } from "../session/reasoning-images.js";
import { refuseUnguarded, type Step } from "./agent-guard.js";
import { readError } from "./ai-errors.js";
import { listResults, type Message, type PromptMessage } from "./ai-messages.js";

type Provider = Parameters<typeof sdk.wrapProvider>[0]["provider"];
type ModelCall = Parameters<NonNullable<LanguageModelMiddleware["wrapStream"]>>[0];
type Reply = Awaited<ReturnType<ModelCall["doGenerate"]>>;
type StreamPart =
  Awaited<ReturnType<ModelCall["doStream"]>>["stream"] extends ReadableStream<infer Part> ? Part : never;
export type ToolCallPart = Extract<StreamPart, { type: "tool-call" }>;

const FINISH: Pick<Reply, "finishReason" | "usage"> = {
  finishReason: { unified: "stop", raw: "modelrig" },
  usage: {
    inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
    outputTokens: { total: 0, text: 0, reasoning: 0 },
  },
};

/** Unlike `wrapLanguageModel`, `wrapProvider` also takes a model that was written for an earlier version of the SDK. */
export function wrapModel(given: LanguageModel, languageModelMiddleware: LanguageModelMiddleware): LanguageModel {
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

export function guardModelCalls({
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
