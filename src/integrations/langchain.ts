// LangChain: one middleware for `createAgent`, around each call of the model and of a tool.
import type { CallbackManagerForLLMRun } from "@langchain/core/callbacks/manager";
import { BaseChatModel, type BindToolsInput } from "@langchain/core/language_models/chat_models";
import { AIMessage, AIMessageChunk, type BaseMessage, ToolMessage } from "@langchain/core/messages";
import { ChatGenerationChunk } from "@langchain/core/outputs";
import { type Runnable, RunnableBinding } from "@langchain/core/runnables";
import {
  type AgentMiddleware,
  createMiddleware,
  type HITLRequest,
  type HITLResponse,
  type ToolCallHandler,
} from "langchain";
import { ImageDefuser } from "../agent/answer-stream.js";
import { cannotGuard } from "../agent/wrap-tools.js";
import { fieldsOf } from "../base/json.js";
import type { Holds } from "../session/holds.js";
import type { Question } from "../session/question.js";
import type { Happening } from "../session/read-messages.js";
import { isScanned } from "../session/tool-traits.js";
import { AgentGuard, type FrameworkOptions, type Step } from "./agent-guard.js";
import { readSaid } from "./review-history.js";

export type { FrameworkOptions };

/** A message, or a command that updates the state. */
type ToolResult = Awaited<ReturnType<ToolCallHandler>>;

/** The guards as middleware for `createAgent`. List it first, so that it has the last word on every result and answer. */
export function guardMiddleware(options: FrameworkOptions = {}): AgentMiddleware {
  const guard = new AgentGuard("guardMiddleware", options);
  const tools = new Map<string, unknown>();
  const findTool = (name: string) => guard.readTraits(name, tools.get(name));
  const openStep = (messages: BaseMessage[], { signal, configurable }: Runtime, system?: string) =>
    guard.openStep(
      { messages, system, conversationId: configurable?.thread_id, findTool, read, replaceResult },
      signal,
    );
  // A tool call is not told the instructions. They are kept by the metadata of the model's message, which survives the
  // graph's copy of it. After a pause they are gone, which can only add a question.
  const instructions = new WeakMap<object, string>();
  const steps = new WeakMap<BaseMessage, Promise<Step>>();

  function findStep(messages: BaseMessage[], runtime: Runtime): Promise<Step> {
    const asking = messages.findLast((message) => AIMessage.isInstance(message));
    const step =
      (asking && steps.get(asking)) ??
      openStep(messages, runtime, asking && instructions.get(asking.response_metadata));
    if (asking) steps.set(asking, step);
    return step;
  }

  return createMiddleware({
    name: "modelrig",

    async wrapModelCall(request, handler) {
      for (const tool of request.tools) {
        const { name, type, invoke, function: declared } = tool as Record<string, unknown>;
        const key = String(name ?? fieldsOf(declared).name ?? type);
        tools.set(key, tool);
        if (!invoke && !declared && isScanned(findTool(key))) throw cannotGuard(key);
      }
      const system = request.systemMessage.text;
      const step = await openStep(request.messages, request.runtime, system);
      const ending = step.findEnding({ takesText: !request.responseFormat });
      if (ending) return new AIMessage(ending);

      const { actions } = step.session;
      const isDefused = actions.defusesImages && !request.responseFormat;
      const model = isDefused ? new DefusingModel(request.model as Runnable, actions) : request.model;
      const reply = await handler({ ...request, messages: step.messages, model });
      instructions.set(reply.response_metadata ?? reply, system);
      return reply;
    },

    async wrapToolCall(request, handler) {
      const { name, args, id = "" } = request.toolCall;
      if (request.tool) tools.set(name, request.tool);
      const step = await findStep(request.state.messages, request.runtime);
      const replaceWith = (content: string, status: "error" | "success" = "error") =>
        new ToolMessage({ name, content, tool_call_id: id, status });
      // LangGraph pauses by throwing, which the session would take for an error.
      let pause: unknown;
      const ask = (question: Question) => {
        try {
          return askThroughGraph(question, request.runtime);
        } catch (error) {
          if (isPause(error)) {
            pause = error;
            options.onQuestion?.({ ...question, callId: id });
          }
          throw error;
        }
      };
      async function run(): Promise<ToolResult> {
        try {
          return await handler(request);
        } catch (error) {
          if (isPause(error) || request.runtime.signal?.aborted) pause = error;
          // As the agent does by itself, but only while no middleware wraps its tools.
          return replaceWith(pause ? "" : `${error}\n Please fix your mistakes.`);
        }
      }
      const { signal } = request.runtime;
      const call = {
        tool: findTool(name),
        args,
        signal,
        approve: options.approve ?? ask,
        run,
        replaceWith,
        toReadable,
      };
      const result = await step.run<ToolResult>(id, call);
      if (pause) throw pause;
      return result;
    },
  });
}

interface Runtime {
  signal?: AbortSignal;
  interrupt?(request: HITLRequest): unknown;
  configurable?: { thread_id?: string };
}

/** The request and the answer have the shapes of LangChain's own `humanInTheLoopMiddleware`. */
function askThroughGraph({ tool, args, text }: Question, { interrupt }: Runtime): boolean {
  const response = interrupt?.({
    actionRequests: [{ name: tool, args: fieldsOf(args), description: text }],
    reviewConfigs: [{ actionName: tool, allowedDecisions: ["approve", "reject"] }],
  }) as HITLResponse | undefined;
  return response?.decisions?.[0]?.type === "approve";
}

/** LangGraph's own test, which spares an application from installing that package itself. */
function isPause(error: unknown): boolean {
  return Object(error).is_bubble_up === true;
}

function toReadable(result: ToolResult): unknown {
  if (ToolMessage.isInstance(result)) return result.content;
  const { update } = result;
  const { messages = [] } = Array.isArray(update) ? Object.fromEntries(update) : fieldsOf(update);
  const contents = [messages].flat().map((message) => fieldsOf(message).content ?? message);
  return contents.length === 1 ? contents[0] : contents;
}

function read(message: BaseMessage): Happening[] {
  const { content } = message;
  if (ToolMessage.isInstance(message)) {
    return [{ kind: "result", callId: message.tool_call_id, tool: message.name ?? "a tool", content }];
  }
  if (AIMessage.isInstance(message)) {
    const calls = (message.tool_calls ?? []).map(
      ({ id = "", name, args }): Happening => ({ kind: "call", id, tool: name, args }),
    );
    return [...readSaid("agent", content), ...calls];
  }
  // A summary is stored as the person's message, but retells what the tools gave.
  if (message.additional_kwargs.lc_source === "summarization") return [{ kind: "result", tool: "a summary", content }];
  return readSaid(message.type === "system" ? "operator" : "person", content);
}

function replaceResult(message: BaseMessage, callId: string, content: string): BaseMessage {
  return new ToolMessage({ id: message.id, name: message.name, tool_call_id: callId, content });
}

/** LangGraph streams whatever a chat model emits, past any middleware. So this one stands in, and calls the real one unheard. */
class DefusingModel extends BaseChatModel {
  readonly #model: Runnable;
  readonly #actions: Holds;

  constructor(model: Runnable, actions: Holds) {
    super({ disableStreaming: Object(model).disableStreaming === true });
    this.#model = model;
    this.#actions = actions;
  }

  _llmType(): string {
    return "modelrig";
  }

  /** Other middleware tells providers apart by this. */
  override getName(): string {
    return this.#model.getName();
  }

  override bindTools(tools: BindToolsInput[], settings?: object): DefusingModel {
    const model = this.#model;
    const bind = (chat: Runnable) => Object(chat).bindTools(tools, settings) as Runnable;
    const bound = RunnableBinding.isRunnableBinding(model)
      ? bind(model.bound).withConfig({ ...model.config, ...model.kwargs })
      : bind(model);
    return new DefusingModel(bound, this.#actions);
  }

  async _generate(messages: BaseMessage[], options: this["ParsedCallOptions"]) {
    const message: AIMessage = await this.#model.invoke(messages, { ...options, callbacks: [] });
    message.content = rewriteText(message.content, (text) => this.#actions.defuseImages(text));
    message.lc_kwargs.content = message.content;
    return { generations: [{ message, text: message.text }] };
  }

  override async *_streamResponseChunks(
    messages: BaseMessage[],
    options: this["ParsedCallOptions"],
    listeners?: CallbackManagerForLLMRun,
  ): AsyncGenerator<ChatGenerationChunk> {
    const images = new ImageDefuser(this.#actions);
    const announce = async (message: AIMessageChunk) => {
      const chunk = new ChatGenerationChunk({ message, text: message.text });
      await listeners?.handleLLMNewToken(chunk.text, undefined, undefined, undefined, undefined, { chunk });
      return chunk;
    };
    let lastText: AIMessageChunk | undefined;
    for await (const message of await this.#model.stream(messages, { ...options, callbacks: [] })) {
      if (message.text) lastText = message;
      yield announce(
        new AIMessageChunk({ ...message, content: rewriteText(message.content, (text) => images.write(text)) }),
      );
    }
    const rest = images.end();
    if (!rest || !lastText) return;
    const { id, content } = lastText;
    const block = typeof content === "string" ? undefined : content.findLast(({ type }) => type === "text");
    yield announce(
      new AIMessageChunk({ id, content: block ? [{ type: "text", index: block.index, text: rest }] : rest }),
    );
  }
}

function rewriteText(content: BaseMessage["content"], rewrite: (text: string) => string): BaseMessage["content"] {
  if (typeof content === "string") return rewrite(content);
  return content.map((block) => (block.type === "text" ? { ...block, text: rewrite(String(block.text)) } : block));
}
