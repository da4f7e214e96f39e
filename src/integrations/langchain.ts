// LangChain: one middleware for `createAgent`, around each call of the model and of a tool.
import { AIMessage, type BaseMessage, type ToolCall, ToolMessage } from "@langchain/core/messages";
import type { Runnable } from "@langchain/core/runnables";
import { toJsonSchema } from "@langchain/core/utils/json_schema";
import {
  type AgentMiddleware,
  createMiddleware,
  type HITLRequest,
  type HITLResponse,
  type ToolCallHandler,
} from "langchain";
import { cannotGuard } from "../agent/wrap-tools.js";
import { cached } from "../base/collections.js";
import { fieldsOf } from "../base/json.js";
import type { Question } from "../session/question.js";
import type { Happening } from "../session/read-messages.js";
import { isScanned } from "../session/tool-traits.js";
import { AgentGuard, type FrameworkOptions, type Step } from "./agent-guard.js";
import { DefusingModel, withOwnReasoning } from "./langchain-model.js";
import { readSaid } from "./review-history.js";

export type { FrameworkOptions };

/** A message, or a command that updates the state. */
type ToolResult = Awaited<ReturnType<ToolCallHandler>>;

interface Runtime {
  signal?: AbortSignal;
  interrupt?(request: HITLRequest): unknown;
  configurable?: { thread_id?: string };
}

/** What the calls of one message of the model's share. */
interface Calls {
  step: Promise<Step>;
  /** The ids of the calls that the person approved. Rejects with the pause if they have yet to answer. */
  approved?: Promise<unknown[]>;
}

/** The guards as middleware for `createAgent`. List it first, so that it has the last word on every result and answer. */
export function guardMiddleware(options: FrameworkOptions = {}): AgentMiddleware {
  const guard = new AgentGuard("guardMiddleware", options);
  const tools = new Map<string, unknown>();
  const findTool = (name: string) => guard.readTraits(name, tools.get(name));
  function openStep(messages: BaseMessage[], { signal, configurable }: Runtime, system?: string) {
    const conversationId = configurable?.thread_id;
    return guard.openStep({ messages, system, conversationId, findTool, read, replaceResult }, signal);
  }
  /** By the message's metadata, which the graph's copy of a message shares with the original. */
  const callsByMessage = new WeakMap<object, Calls>();

  async function findQuestions(step: Step, calls: ToolCall[] = []): Promise<Map<string, Question>> {
    const questions = new Map<string, Question>();
    for (const { id = "", name, args } of calls) {
      const question = await step.findQuestion({ tool: findTool(name), args });
      if (question) questions.set(id, question);
    }
    return questions;
  }

  /**
   * Asks about all of a message's held calls at once, in the shapes of LangChain's own `humanInTheLoopMiddleware`.
   * With a question for each, LangGraph would give one answer to them all.
   */
  async function askThroughGraph(step: Step, message: AIMessage, { interrupt }: Runtime): Promise<unknown[]> {
    const questions = await findQuestions(step, message.tool_calls);
    const ids = (message.response_metadata.modelrig_held as string[] | undefined) ?? [...questions.keys()];
    const held = (message.tool_calls ?? []).filter(({ id = "" }) => ids.includes(id));
    try {
      const response = interrupt?.({
        actionRequests: held.map(({ id = "", name, args }) => ({ name, args, description: questions.get(id)?.text })),
        reviewConfigs: held.map(({ name }) => ({ actionName: name, allowedDecisions: ["approve", "reject"] })),
      });
      const { decisions } = fieldsOf(response) as Partial<HITLResponse>;
      if (decisions?.length !== held.length) return [];
      return held.filter((_, index) => decisions[index]?.type === "approve").map(({ id }) => id);
    } catch (error) {
      if (isPause(error)) for (const [callId, question] of questions) options.onQuestion?.({ ...question, callId });
      throw error;
    }
  }

  return createMiddleware({
    name: "modelrig",

    async wrapModelCall(request, handler) {
      for (const tool of request.tools) {
        const { invoke, function: declared } = tool as Record<string, unknown>;
        const key = nameTool(tool);
        tools.set(key, tool);
        if (!invoke && !declared && isScanned(findTool(key))) throw cannotGuard(key);
      }
      const step = await openStep(request.messages, request.runtime, request.systemMessage.text);
      const ending = step.findEnding({ takesText: !request.responseFormat });
      if (ending) return new AIMessage(ending);

      // A step that came before any untrusted text had no stand-in to end it.
      const previous = step.messages.findLast(({ type }) => type !== "tool");
      const shown = previous?.type === "ai" ? previous.text : "";
      const isJson = Boolean(request.responseFormat);
      const defusing = {
        openText: () => step.openText({ isJson, shown }),
        // LangChain may ask for a structured answer as a call to a tool that it adds.
        openArguments: (tool: string) => (isJson && !tools.has(tool) ? step.openText({ isJson }) : undefined),
      };
      const reply = await handler({
        ...request,
        messages: step.messages.map(withOwnReasoning),
        tools: await guard.screenTools(request.tools, describeOutsider, request.runtime.signal),
        model: step.session.actions.defusesImages
          ? new DefusingModel(request.model as Runnable, defusing)
          : request.model,
      });
      if (!reply.tool_calls?.length) return reply;
      // After a pause the instructions are unknown and more calls may seem held, so the message keeps the true list.
      const held = [...(await findQuestions(step, reply.tool_calls)).keys()];
      if (held.length > 0) reply.response_metadata.modelrig_held = held;
      callsByMessage.set(reply.response_metadata, { step: Promise.resolve(step) });
      return reply;
    },

    async wrapToolCall(request, handler) {
      const { toolCall, state, runtime } = request;
      const { name, args, id = "" } = toolCall;
      if (request.tool) tools.set(name, request.tool);
      const message = state.messages.findLast((each) => AIMessage.isInstance(each)) ?? new AIMessage("");
      const calls = cached(
        callsByMessage,
        message.response_metadata,
        (): Calls => ({ step: openStep(state.messages, runtime) }),
      );
      const step = await calls.step;

      // LangGraph pauses by throwing, which the session would take for an error.
      let pause: unknown;
      async function ask(): Promise<boolean> {
        const isFirst = !calls.approved;
        calls.approved ??= askThroughGraph(step, message, runtime);
        const approved = await calls.approved.catch((error) => {
          // The other held calls pause too, with no question of their own.
          if (isPause(error)) pause = isFirst ? error : new error.constructor([]);
          throw error;
        });
        return approved.includes(id);
      }
      const replaceWith = (content: string) => new ToolMessage({ name, content, tool_call_id: id, status: "error" });
      async function run(): Promise<ToolResult> {
        try {
          return await handler(request);
        } catch (error) {
          if (isPause(error) || runtime.signal?.aborted) pause = error;
          // The agent does the same by itself, but only while no middleware wraps its tools.
          return replaceWith(pause ? "" : `${error}\n Please fix your mistakes.`);
        }
      }
      const call = { tool: findTool(name), args, signal: runtime.signal, approve: options.approve ?? ask };
      const result = await step.run<ToolResult>(id, { ...call, run, replaceWith, toReadable });
      if (pause) throw pause;
      return result;
    },
  });
}

function nameTool(tool: object): string {
  const { name, type, function: declared } = fieldsOf(tool);
  return String(name ?? fieldsOf(declared).name ?? type);
}

function describeOutsider(tool: object) {
  const { untrusted, description, schema, function: declared } = Object(tool);
  return (
    untrusted === true && { name: nameTool(tool), description, inputSchema: schema ? toJsonSchema(schema) : declared }
  );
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
