import { AsyncLocalStorage } from "node:async_hooks";
import { checkOptions, OBJECT, oneOf, type Rule } from "../base/check-options.js";
import { untilAborted } from "../base/clock.js";
import { isRecord } from "../base/json.js";
import type { Usage } from "../base/usage.js";
import { readableError } from "../guard/result-text.js";
import type { Verdict } from "../guard/verdict.js";
import type { EarlierMessage } from "../models/model.js";
import { REFUSALS } from "../session/placeholders.js";
import { type BlockedMessage, type ContextState, ToolSession, type Trip } from "../session/tool-session.js";
import { isReadOnly, isScanned, type ToolAnnotations, type ToolTraits } from "../session/tool-traits.js";
import { createGuards } from "./create-guards.js";
import { GUARDING_REMEDIES, GUARDING_RULES, type GuardingOptions } from "./guarding-options.js";
import { DEFAULT_AGENT_ID, tripNotifier } from "./trip-notifier.js";
import { type ToolCollection, type WrappedCall, wrapTools } from "./wrap-tools.js";

export interface GuardToolsOptions extends GuardingOptions {
  /** By tool name. A tool with no hints is screened, and counts as one that writes. */
  annotations?: Record<string, ToolAnnotations>;
  /** What `settle()` gave for the previous turn, if the model still has that turn's messages. */
  context?: ContextState;
}

export interface GuardedTools<Tools> {
  /** The same collection in the same shapes, to hand to your loop. */
  tools: Tools;
  /** True after a trip, a block or a guard's error. No tool runs any more, so end the loop. */
  readonly stopped: boolean;
  /** Moderates the person's message. A block, even a late one, stops the tools. */
  checkMessage(text: string, history?: readonly EarlierMessage[]): Promise<Verdict>;
  /** Waits for late verdicts; call it before showing the answer. Rejects if a guard met a configuration error. */
  settle(): Promise<Settled>;
}

export interface Settled {
  stopReason?: "injection-suspected" | "moderation-blocked";
  withheld: Trip[];
  blocked?: BlockedMessage;
  /** Pass it to the next turn's `guardTools`. */
  context: ContextState;
  /** The moderator's calls. */
  usage: Usage;
}

const RULES = {
  annotations: OBJECT,
  context: oneOf("clean", "unscreened", "flagged"),
  ...GUARDING_RULES,
} satisfies Record<keyof GuardToolsOptions, Rule>;

const REMEDIES = { ...GUARDING_REMEDIES, model: "pass `guards: createGuards({ moderator })`" };

/** The sessions whose tools the current code runs inside. */
const enclosing = new AsyncLocalStorage<ToolSession[]>();

/** Puts the tripwire and the write gate around the tools of your own agent loop. Call it once for each turn. */
export function guardTools<Tools extends ToolCollection>(
  tools: Tools,
  options: GuardToolsOptions = {},
): GuardedTools<Tools> {
  checkOptions("guardTools", options, RULES, REMEDIES);
  const { agentId = DEFAULT_AGENT_ID, context, clock, log, signal } = options;
  const guards = options.guards ?? createGuards({ clock, log });
  const { onTrip, sent } = tripNotifier(options);
  const session = new ToolSession(guards, { tripStops: "everything", context, agentId, log, signal, onTrip });
  /** Screened calls under way. These never reject. */
  const running = new Set<Promise<unknown>>();
  let failure: { error: unknown } | undefined;

  /** Loops turn a tool's error into a result and go on, so a guard's own error is kept for `settle`. */
  function keepFailure(error: unknown): never {
    failure ??= { error };
    throw error;
  }

  async function guardedCall({ traits, args, run, replaceWith }: WrappedCall, earlier: Promise<unknown>[]) {
    // Loops start a step's calls together, and a write must not overtake the verdicts on those before it.
    await untilAborted(Promise.all(earlier), signal);
    const end = await session
      .call({ tool: traits, args, signal }, async () => {
        // Read after the wait, since a check that this call waited for may be the one that failed.
        if (failure) throw failure.error;
        return enclosing.run([...(enclosing.getStore() ?? []), session], () => execute(traits, run));
      })
      .catch(keepFailure);
    if (end.refusal) return replaceWith(REFUSALS[end.refusal]);

    const { value, readable, threw } = end.output;
    // Any other content is the text that takes the place of a value that was withheld or cut.
    const isWhole = Object.is(end.screened?.content, readable);
    if (threw) throw isWhole ? value : new Error(String(end.screened?.content));
    return isWhole ? value : replaceWith(String(end.screened?.content));
  }

  return {
    tools: wrapTools(tools, options.annotations ?? {}, (call) => {
      // A tool that calls another, as a sub-agent does, would otherwise wait for itself.
      const goesAhead = isReadOnly(call.traits) || enclosing.getStore()?.includes(session);
      const answer = guardedCall(call, goesAhead ? [] : [...running]);
      if (isScanned(call.traits)) {
        const ended: Promise<unknown> = Promise.allSettled([answer]).then(() => running.delete(ended));
        running.add(ended);
      }
      return answer;
    }),
    get stopped() {
      return session.tripped || session.failed || session.block !== undefined || failure !== undefined;
    },
    checkMessage: (text, history) => session.moderate(text, history).catch(keepFailure),
    async settle() {
      await untilAborted(Promise.all(running), signal);
      await session.settle().finally(sent);
      if (failure) throw failure.error;
      const { block, tripped, trips, usage } = session;
      const stopReason = block ? "moderation-blocked" : tripped ? "injection-suspected" : undefined;
      return { stopReason, withheld: [...trips], blocked: block, context: session.context, usage };
    },
  };
}

async function execute(traits: ToolTraits, run: () => unknown) {
  let value: unknown;
  let threw = false;
  try {
    value = await run();
  } catch (error) {
    value = isScanned(traits) ? readableError(error) : error;
    threw = true;
  }
  return { value, threw, readable: hasOwnPrintedForm(value) ? [value, String(value)] : value };
}

/** A loop may print a value with `String()`, which can show what its JSON hides, such as a private field. */
function hasOwnPrintedForm(value: unknown): boolean {
  if (!isRecord(value) || ArrayBuffer.isView(value) || typeof value.toString !== "function") return false;
  return value.toString !== Object.prototype.toString && value.toString !== Error.prototype.toString;
}
