import { AsyncLocalStorage } from "node:async_hooks";
import { checkOptions, OBJECT, oneOf, type Rule, TEXT } from "../base/check-options.js";
import { untilAborted } from "../base/clock.js";
import { isRecord } from "../base/json.js";
import type { Usage } from "../base/usage.js";
import { readableError } from "../guard/result-text.js";
import type { Verdict } from "../guard/verdict.js";
import type { EarlierMessage } from "../models/model.js";
import type { HeldCall } from "../session/holds.js";
import { REFUSALS } from "../session/placeholders.js";
import { Provenance, type SavedProvenance } from "../session/provenance.js";
import { type BlockedMessage, type ContextState, ToolSession, type Trip } from "../session/tool-session.js";
import { isReadOnly, isScanned, type ToolAnnotations, type ToolTraits } from "../session/tool-traits.js";
import { createGuards } from "./create-guards.js";
import { GUARDING_REMEDIES, GUARDING_RULES, type GuardingOptions } from "./guarding-options.js";
import { DEFAULT_AGENT_ID, tripNotifier } from "./trip-notifier.js";
import type { TurnResult } from "./turn-result.js";
import { namedTools, type ToolCollection, type WrappedCall, wrapTools } from "./wrap-tools.js";

export interface GuardToolsOptions extends GuardingOptions {
  /** By tool name. A tool with no hints is screened, and counts as one that writes. */
  annotations?: Record<string, ToolAnnotations>;
  /** What `settle()` gave for the previous turn, if the model still has that turn's messages. */
  context?: ContextState;
  /** What the person wrote for this turn. Without it, the action guard cannot tell what they asked for. */
  message?: string;
  /** The agent's instructions. Addresses in them count as the operator's. */
  system?: string;
  /** What `settle()` gave for the previous turn, as with `context`. */
  provenance?: SavedProvenance;
}

export interface GuardedTools<Tools> {
  /** The same collection in the same shapes, to hand to your loop. */
  tools: Tools;
  /** True after a trip, a block or a guard's error. No tool runs any more, so end the loop. */
  readonly stopped: boolean;
  /** Moderates the person's message. A block, even a late one, stops the tools. */
  checkMessage(text: string, history?: readonly EarlierMessage[]): Promise<Verdict>;
  /** The answer, with every image defused that would load from an address that nobody trusted. */
  defuseImages(answer: string): string;
  /** Waits for late verdicts; call it before showing the answer. Rejects if a guard met a configuration error. */
  settle(): Promise<Settled>;
}

export interface Settled {
  stopReason?: "injection-suspected" | "moderation-blocked";
  withheld: Trip[];
  blocked?: BlockedMessage;
  /** The calls that the action guard stopped at, with what became of each. */
  held: HeldCall[];
  /** `needs-attention`: a trip, or a held call that did not run. `error`: the message was blocked. */
  outcome: TurnResult["outcome"];
  /** Pass these two to the next turn's `guardTools`. */
  context: ContextState;
  provenance: SavedProvenance;
  /** The moderator's calls. */
  usage: Usage;
}

const RULES = {
  annotations: OBJECT,
  message: TEXT,
  system: TEXT,
  provenance: OBJECT,
  context: oneOf("clean", "unscreened", "flagged"),
  ...GUARDING_RULES,
} satisfies Record<keyof GuardToolsOptions, Rule>;

const REMEDIES = { ...GUARDING_REMEDIES, model: "pass `guards: createGuards({ moderator })`" };

/** The sessions whose tools the current code runs inside. */
const enclosing = new AsyncLocalStorage<ToolSession[]>();

/** Puts the tripwire, the write gate and the action guard around the tools of your own agent loop. Call it once for each turn. */
export function guardTools<Tools extends ToolCollection>(
  tools: Tools,
  options: GuardToolsOptions = {},
): GuardedTools<Tools> {
  checkOptions("guardTools", options, RULES, REMEDIES);
  const { agentId = DEFAULT_AGENT_ID, context, message, system, approve, clock, log, signal } = options;
  const guards = options.guards ?? createGuards({ clock, log });
  const { onTrip, sent } = tripNotifier(options);
  const provenance = new Provenance(options.provenance);
  if (system !== undefined) provenance.add({ from: "operator", text: system });
  if (message !== undefined) provenance.add({ from: "person", text: message });
  const session = new ToolSession(guards, {
    tripStops: "everything",
    context,
    provenance,
    approve,
    agentId,
    clock,
    log,
    signal,
    onTrip,
  });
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

    const { value, readable, isError } = end.output;
    // Any other content is the text that takes the place of a value that was withheld or cut.
    const isWhole = Object.is(end.screened?.content, readable);
    if (isError) throw isWhole ? value : new Error(String(end.screened?.content));
    return isWhole ? value : replaceWith(String(end.screened?.content));
  }

  for (const [name, tool] of namedTools(tools)) {
    const { untrusted, description } = Object(tool);
    if (untrusted === true) provenance.addDescription(name, description);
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
    async checkMessage(text, history) {
      const verdict = await session.moderate(text, history).catch(keepFailure);
      if (verdict.allowed) provenance.add({ from: "person", text });
      return verdict;
    },
    defuseImages: (answer) => session.actions.defuseImages(answer),
    async settle() {
      await untilAborted(Promise.all(running), signal);
      await session.settle().finally(sent);
      if (failure) throw failure.error;
      const { block, tripped, trips, usage, actions } = session;
      const stopReason = block ? "moderation-blocked" : tripped ? "injection-suspected" : undefined;
      const outcome = tripped || actions.needsAttention ? "needs-attention" : block ? "error" : "ok";
      return {
        stopReason,
        outcome,
        withheld: [...trips],
        held: [...actions.held],
        blocked: block,
        context: session.context,
        provenance: provenance.toJSON(),
        usage,
      };
    },
  };
}

async function execute(traits: ToolTraits, run: () => unknown) {
  let value: unknown;
  let isError = false;
  try {
    value = await run();
  } catch (error) {
    value = isScanned(traits) ? readableError(error) : error;
    isError = true;
  }
  return { value, isError, readable: hasOwnPrintedForm(value) ? [value, String(value)] : value };
}

/** A loop may print a value with `String()`, which can show what its JSON hides, such as a private field. */
function hasOwnPrintedForm(value: unknown): boolean {
  if (!isRecord(value) || ArrayBuffer.isView(value) || typeof value.toString !== "function") return false;
  return value.toString !== Object.prototype.toString && value.toString !== Error.prototype.toString;
}
