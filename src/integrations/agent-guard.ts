import { GuardedCalls, type LoopCall } from "../agent/guarded-calls.js";
import {
  GUARDING_REMEDIES,
  guardsForOtherLoop,
  OTHER_LOOP_RULES,
  type OtherLoopOptions,
} from "../agent/guarding-options.js";
import { ImageDefuser, JsonImageDefuser, type StepDefuser } from "../agent/image-defuser.js";
import { type ToolScreen, toolScreen } from "../agent/tool-screen.js";
import { DEFAULT_AGENT_ID, tripNotifier } from "../agent/trip-notifier.js";
import { checkAnnotations, readTraits } from "../agent/wrap-tools.js";
import { checkOptions, FUNCTION, LIST, type Rule } from "../base/check-options.js";
import { ModelrigError } from "../base/errors.js";
import type { Guards } from "../guard/build-guards.js";
import { finalVerdict } from "../guard/verdict.js";
import type { Question } from "../session/question.js";
import { defuseReasoning } from "../session/reasoning-images.js";
import { type ProposedCall, ToolSession, type ToolSessionOptions, type Trip } from "../session/tool-session.js";
import type { ToolTraits } from "../session/tool-traits.js";
import { type History, type Review, reviewHistory } from "./review-history.js";
import { Rulings } from "./rulings.js";

/** What every framework's adapter takes. */
export interface FrameworkOptions extends Omit<OtherLoopOptions, "signal"> {
  /** Says why a call became an approval request. It quotes untrusted text: show it to people, and never to a model. */
  onQuestion?(question: Question & { callId: string }): void;
  /** Gets each withheld result's source and evidence, which are for people too. */
  onTrip?(trip: Trip): void;
  /** Outsiders' tools that are offered to the model even if their descriptions are flagged. */
  keepTools?: readonly string[];
}

const { signal: _signal, ...SHARED_RULES } = OTHER_LOOP_RULES;
const RULES = {
  onQuestion: FUNCTION,
  onTrip: FUNCTION,
  keepTools: LIST,
  ...SHARED_RULES,
} satisfies Record<keyof FrameworkOptions, Rule>;

/**
 * The guards of one agent, for all its conversations. A framework keeps the messages, and a request may reach any
 * process, so each step gets a session of its own that is rebuilt from them.
 */
export class AgentGuard {
  readonly options: FrameworkOptions;
  readonly screenTools: ToolScreen;
  readonly #guards: Guards;
  readonly #rulings = new Rulings();

  constructor(owner: string, options: FrameworkOptions, moreRules: Record<string, Rule> = {}) {
    checkOptions(owner, options, { ...RULES, ...moreRules }, GUARDING_REMEDIES);
    checkAnnotations(options.annotations ?? {});
    this.options = options;
    const guards = guardsForOtherLoop(owner, options);
    this.screenTools = toolScreen(guards, options);
    // A framework stores a result and streams it to the person. Neither can be taken back, so no verdict may come late.
    this.#guards = {
      ...guards,
      checkToolResult: (result, about) => finalVerdict(guards.checkToolResult(result, about)),
      checkMessage: (text, about) => finalVerdict(guards.checkMessage(text, about)),
    };
  }

  readTraits(name: string, tool: unknown): ToolTraits {
    const { annotations = {} } = this.options;
    return readTraits(name, tool, Object.hasOwn(annotations, name) ? annotations[name] : undefined);
  }

  /** Checks whatever in the history has no verdict yet, and opens the step that follows it. */
  async openStep<Message>(history: History<Message>, signal?: AbortSignal): Promise<Step<Message>> {
    const { agentId = DEFAULT_AGENT_ID, approve, onQuestion, clock, log } = this.options;
    const notifier = tripNotifier(this.options, history.conversationId);
    const shared: ToolSessionOptions = {
      tripStops: "everything",
      agentId,
      clock,
      log,
      signal,
      onTrip: (trip) => {
        notifier.onTrip(trip);
        this.options.onTrip?.(trip);
      },
    };
    const review = await reviewHistory(history, new ToolSession(this.#guards, shared), this.#rulings).finally(
      notifier.sent,
    );
    const { provenance, trips, block } = review;
    const context = this.#guards.about.tripwire.mode === "detect" ? "clean" : review.context;
    const session = new ToolSession(this.#guards, { ...shared, context, provenance, approve });
    session.trips.push(...trips);
    session.block = block;
    const asksFramework = !approve && (this.#guards.actions.mode ?? "enforce") === "enforce";
    return new Step(session, review, {
      onQuestion,
      asksFramework,
      rulings: this.#rulings,
      eventSent: notifier.sent,
    });
  }
}

/** A tool that joins the agent after the guards were put around it would run unguarded. */
export function refuseUnguarded(offered: { name: string }[], guarded: ReadonlyMap<string, unknown>): void {
  const name = offered.find((tool) => !guarded.has(tool.name))?.name;
  if (name === undefined) return;
  throw new ModelrigError(
    "agent/unguarded-tool",
    `The tool ${name} is not guarded. Give guardAgent the agent that has it.`,
  );
}

interface StepSetup extends Pick<FrameworkOptions, "onQuestion"> {
  asksFramework: boolean;
  rulings: Rulings;
  eventSent(): Promise<void> | undefined;
}

/** One call of the model, and the tool calls that it makes. */
export class Step<Message = unknown> extends GuardedCalls {
  /** What the model may read: the history, without what was flagged or blocked. */
  readonly messages: Message[];
  readonly #setup: StepSetup;

  constructor(session: ToolSession, { messages, unseenWrites }: Review<Message>, setup: StepSetup) {
    super(session);
    this.messages = messages;
    this.#setup = setup;
    for (const tool of unseenWrites) this.unseenWrites.add(tool);
  }

  /** The text that ends the loop in the model's place, if it must end. It is thrown where no plain text would be accepted. */
  findEnding({ takesText, otherwise }: { takesText: boolean; otherwise?: string }): string | undefined {
    const explanation = this.explanation ?? otherwise;
    if (explanation !== undefined && !takesText) throw new ModelrigError("agent/stopped", explanation);
    return explanation;
  }

  /** `shown` is the text of the step before, if that had no defuser to end it. */
  openText({ isJson, shown }: { isJson: boolean; shown?: string }): StepDefuser {
    return new (isJson ? JsonImageDefuser : ImageDefuser)(this.session.actions, shown);
  }

  defuseReasoning<Reasoning>(reasoning: Reasoning): Reasoning {
    return this.session.actions.defusesImages ? defuseReasoning(reasoning) : reasoning;
  }

  /** The question that the framework should put to the person, if any. With an `approve` function, that asks instead. */
  async findQuestion(call: ProposedCall): Promise<Question | undefined> {
    const admission = this.#setup.asksFramework ? await this.session.admit(call) : undefined;
    return admission?.decision === "ask" ? admission.question : undefined;
  }

  async needsApproval(callId: string, call: ProposedCall): Promise<boolean> {
    const question = await this.findQuestion(call);
    if (!question) return false;
    this.session.actions.answer(question, "unanswered");
    this.#setup.onQuestion?.({ ...question, callId });
    return true;
  }

  /** Runs a call. `isApproved`: the person said yes to the framework's request for it. */
  run<Value>(callId: string, call: LoopCall<Value>, isApproved = false): Promise<Value> {
    return this.call({
      ...call,
      approve: isApproved ? () => true : call.approve,
      onScreened: (readable, screened) => this.#setup.rulings.noteResult(callId, readable, screened.status),
    }).finally(this.#setup.eventSent);
  }
}
