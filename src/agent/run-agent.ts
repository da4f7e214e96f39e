import { systemClock } from "../base/clock.js";
import { digest } from "../base/digest.js";
import { stderrLog } from "../base/log.js";
import { createStrikes, type Strikes } from "../guard/strikes.js";
import { createModels } from "../models/create-models.js";
import type { Model, ToolSpec } from "../models/model.js";
import { withRetries } from "../models/with-retries.js";
import { loadProject } from "../project/load-project.js";
import { type AgentOptions, checkAgentOptions, withDefaultLimits } from "./agent-options.js";
import { type AgentTool, toolsByName } from "./agent-tool.js";
import { type Conversation, checkConversation, createConversation, withoutNative } from "./conversation.js";
import { createGuards } from "./create-guards.js";
import { withMasking } from "./masked-model.js";
import { NOTICES } from "./notices.js";
import { toolScreen } from "./tool-screen.js";
import { DEFAULT_AGENT_ID } from "./trip-notifier.js";
import { type Ending, Turn, type TurnSetup } from "./turn.js";
import type { TurnResult } from "./turn-result.js";

let processStrikes: Strikes | undefined;

/** Runs one guarded turn. A trip, a block or an abort is a result; only a mistake in the configuration throws. */
export async function runAgent(options: AgentOptions): Promise<TurnResult> {
  checkAgentOptions(options);
  const { system = "", agentId = DEFAULT_AGENT_ID, clock = systemClock, log = stderrLog, signal } = options;
  const conversation = checkConversation(options.conversation ?? createConversation());
  const guards = options.guards ?? createGuards({ clock, log });
  const limits = withDefaultLimits(options.limits);
  const retrying = withRetries(findModel(options.model), clock, ({ retried }) => retried < limits.retries);
  const model = guards.agentMask ? withMasking(retrying, guards.agentMask) : retrying;
  const given = [...toolsByName(options.tools ?? []).values()];
  const screenTools = toolScreen(guards, options);

  return oneTurnAtATime(conversation, signal, async (stop) => {
    const offered = await screenTools(given, (tool) => tool.untrusted === true && toSpec(tool), signal).catch(
      (error) => {
        // The turn reports an abort as its result.
        if (signal?.aborted) return [];
        throw error;
      },
    );
    const [tools, specs] = [toolsByName(offered), offered.map(toSpec)];
    const setup = digest([model.id, system, specs]);
    if (conversation.setup !== setup)
      Object.assign(conversation, { setup, entries: withoutNative(conversation.entries) });
    return takeTurn({
      ...options,
      model,
      system,
      agentId,
      guards,
      conversation,
      tools,
      specs,
      limits,
      clock,
      log,
      stop,
    });
  });
}

function toSpec({ name, description, inputSchema = { type: "object" } }: AgentTool): ToolSpec {
  return { name, description, inputSchema };
}

async function takeTurn(setup: TurnSetup): Promise<TurnResult> {
  const { caller, clock, log, agentId, conversation } = setup;
  processStrikes ??= createStrikes();
  const strikes = setup.strikes ?? processStrikes;
  const callerId = caller && !caller.trusted ? caller.id : undefined;
  let cooldownUntil = callerId === undefined ? undefined : await strikes.coolingUntil(callerId, clock.now());

  const turn = new Turn(setup);
  const ending: Ending =
    cooldownUntil === undefined ? await turn.run() : { stopReason: "cooldown", text: NOTICES.cooldown };
  if (ending.stopReason === "cooldown") setup.onText?.(ending.text);
  const { trips, block, usage, actions } = turn.session;
  if (block && callerId !== undefined && setup.guards.armsCooldown && !block.byBuiltin) {
    cooldownUntil = await strikes.add(callerId, clock.now());
    if (cooldownUntil !== undefined) log?.({ level: "alert", code: "moderation-cooldown", agentId });
  }

  const toolCalls = turn.steps
    .filter((step) => step.kind === "tool")
    .map(({ kind: _kind, atMs: _at, ...call }) => call);
  const needsAttention =
    trips.length > 0 || actions.needsAttention || toolCalls.some(({ refusal }) => refusal === "unscreened");
  return {
    ...ending,
    outcome: needsAttention ? "needs-attention" : ending.stopReason === "completed" ? "ok" : "error",
    withheld: trips,
    held: actions.held,
    blocked: block,
    cooldownUntil,
    toolCalls,
    steps: turn.steps,
    usage: { agent: turn.usage, moderator: usage },
    conversation,
  };
}

function findModel(model: string | Model): Model {
  return typeof model === "string" ? createModels({ providers: loadProject().config.providers })(model) : model;
}

interface LiveTurn {
  conversation: Conversation;
  controller: AbortController;
  ended: Promise<unknown>;
}

const liveTurns = new Map<string, LiveTurn>();

/**
 * Stops the conversation's turn in progress, if any, and runs `work` once that one has ended.
 * The turn is registered before the first `await`, so a stop cannot fall between its start and its going live.
 */
function oneTurnAtATime<Result>(
  conversation: Conversation,
  signal: AbortSignal | undefined,
  work: (stop: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const previous = liveTurns.get(conversation.id);
  previous?.controller.abort();
  const controller = new AbortController();
  const forward = () => controller.abort(signal?.reason);
  if (signal?.aborted) forward();
  signal?.addEventListener("abort", forward);

  const result = Promise.resolve(previous?.ended)
    .then(() => {
      // Each message may come with its own copy, read from storage before the previous turn was saved.
      if (previous) Object.assign(conversation, previous.conversation);
      return work(controller.signal);
    })
    .finally(() => {
      signal?.removeEventListener("abort", forward);
      if (liveTurns.get(conversation.id)?.controller === controller) liveTurns.delete(conversation.id);
    });
  liveTurns.set(conversation.id, { conversation, controller, ended: Promise.allSettled([result]) });
  return result;
}
