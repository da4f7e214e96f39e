// The Vercel AI SDK: middleware around the model, and `needsApproval` and `execute` on each tool.
import { randomBytes } from "node:crypto";
import type { ModelMessage, SystemModelMessage, Tool, ToolExecutionOptions, ToolLoopAgentSettings, ToolSet } from "ai";
import * as sdk from "ai";
import { NOTICES } from "../agent/notices.js";
import { cannotGuard, checkAnnotations, namedTools, throwNotice, wrapTool } from "../agent/wrap-tools.js";
import { cached } from "../base/collections.js";
import { ModelrigError } from "../base/errors.js";
import { fromPlainJson } from "../base/json.js";
import { isScanned } from "../session/tool-traits.js";
import { AgentGuard, type FrameworkOptions, type Step } from "./agent-guard.js";
import { ThrownErrors } from "./ai-errors.js";
import { isApproved, listResults, type Message, read, replaceResult } from "./ai-messages.js";
import { guardModelCalls, type ToolCallPart, wrapModel } from "./ai-model.js";

export type { FrameworkOptions };

type Instructions = string | SystemModelMessage | SystemModelMessage[];

/** The settings of `ToolLoopAgent`, `streamText` or `generateText`. Any others are passed through. */
// biome-ignore lint/suspicious/noExplicitAny: the settings' own tools and output are kept in the result's type
export type AgentSettings = ToolLoopAgentSettings<any, any, any> & { tools?: ToolSet; system?: Instructions };

/** Unsigned, a client could write a held call and its approval into the history, and so run any tool as it likes. */
const PROCESS_SECRET = randomBytes(32);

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
    return cached(steps, messages, () => openStep(messages, abortSignal));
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
