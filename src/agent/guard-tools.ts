import { checkOptions, OBJECT, oneOf, type Rule, TEXT } from "../base/check-options.js";
import { ModelrigError } from "../base/errors.js";
import type { Usage } from "../base/usage.js";
import type { Verdict } from "../guard/verdict.js";
import type { EarlierMessage } from "../models/model.js";
import type { HeldCall } from "../session/holds.js";
import { Provenance, type SavedProvenance } from "../session/provenance.js";
import { type BlockedMessage, type ContextState, ToolSession, type Trip } from "../session/tool-session.js";
import { GuardedCalls } from "./guarded-calls.js";
import { GUARDING_REMEDIES, guardsForOtherLoop, OTHER_LOOP_RULES, type OtherLoopOptions } from "./guarding-options.js";
import { ImageDefuser, PASSAGE_BREAK } from "./image-defuser.js";
import { DEFAULT_AGENT_ID, tripNotifier } from "./trip-notifier.js";
import type { TurnResult } from "./turn-result.js";
import { namedTools, type ToolCollection, type WrappedTools, wrapTools } from "./wrap-tools.js";

export interface GuardToolsOptions extends OtherLoopOptions {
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
  tools: WrappedTools<Tools>;
  /** True after a trip, a block or a guard's error. No tool runs any more, so end the loop. */
  readonly stopped: boolean;
  /** Aborts on a trip or a block, with an error whose message is the explanation. Give it to a loop that you cannot end. */
  signal: AbortSignal;
  /** Moderates the person's message. A block, even a late one, stops the tools. */
  checkMessage(text: string, history?: readonly EarlierMessage[]): Promise<Verdict>;
  /** The answer, with every image defused that would load from an address that nobody trusted. */
  defuseImages(answer: string): string;
  /** The answer's pieces, defused: held while a verdict is pending, and replaced by the explanation on a flag. */
  stream(pieces: AsyncIterable<string>): AsyncIterable<string>;
  /** Waits for late verdicts; call it before showing the answer. Rejects if a guard met a configuration error. */
  settle(): Promise<Settled>;
}

export interface Settled {
  stopReason?: "injection-suspected" | "moderation-blocked";
  /** With a stop reason: what to show the person in place of the answer. */
  explanation?: string;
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
  message: TEXT,
  system: TEXT,
  provenance: OBJECT,
  context: oneOf("clean", "unscreened", "flagged"),
  ...OTHER_LOOP_RULES,
} satisfies Record<keyof GuardToolsOptions, Rule>;

const REMEDIES = { ...GUARDING_REMEDIES, model: "pass `guards: createGuards({ moderator })`" };

/** Puts the tripwire, the write gate and the action guard around the tools of your own agent loop. Call it once for each turn. */
export function guardTools<Tools extends ToolCollection>(
  tools: Tools,
  options: GuardToolsOptions = {},
): GuardedTools<Tools> {
  checkOptions("guardTools", options, RULES, REMEDIES);
  const { agentId = DEFAULT_AGENT_ID, context, message, system, approve, clock, log, signal } = options;
  const guards = guardsForOtherLoop("guardTools", options);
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
    onVerdict: abortIfStopped,
  });
  const calls = new GuardedCalls(session);
  const stop = new AbortController();
  function abortIfStopped(): void {
    if (calls.explanation) stop.abort(new ModelrigError("agent/stopped", calls.explanation));
  }
  abortIfStopped();

  for (const [name, tool] of namedTools(tools)) {
    const { untrusted, description } = Object(tool);
    if (untrusted === true) provenance.addDescription(name, description);
  }
  return {
    tools: wrapTools(tools, options.annotations ?? {}, (call) =>
      calls.call({ ...call, signal }),
    ) as WrappedTools<Tools>,
    get stopped() {
      return calls.stopped;
    },
    signal: stop.signal,
    async checkMessage(text, history) {
      const verdict = await session.moderate(text, history).catch(calls.keepFailure);
      if (verdict.allowed) provenance.add({ from: "person", text });
      return verdict;
    },
    defuseImages: (answer) => session.actions.defuseImages(answer),
    stream: (pieces) => guardPieces(pieces, calls, signal),
    async settle() {
      await calls.settle(signal).finally(sent);
      const { block, tripped, trips, usage, actions } = session;
      const stopReason = block ? "moderation-blocked" : tripped ? "injection-suspected" : undefined;
      const outcome = tripped || actions.needsAttention ? "needs-attention" : block ? "error" : "ok";
      return {
        stopReason,
        explanation: calls.explanation,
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

async function* guardPieces(pieces: AsyncIterable<string>, calls: GuardedCalls, signal?: AbortSignal) {
  const images = new ImageDefuser(calls.session.actions);
  let hasShown = false;
  try {
    for await (const piece of pieces) {
      await calls.session.settle();
      if (calls.stopped) break;
      const text = images.write(piece);
      hasShown ||= text !== "";
      if (text !== "") yield text;
    }
  } catch (error) {
    // A loop that was given our signal ends by throwing.
    if (!calls.stopped) throw error;
  }
  await calls.settle(signal);
  const rest = calls.explanation ? (hasShown ? PASSAGE_BREAK : "") + calls.explanation : images.end();
  if (rest !== "") yield rest;
}
