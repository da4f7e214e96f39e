import type { Clock } from "../base/clock.js";
import { untilAborted } from "../base/clock.js";
import { toPlainJson } from "../base/json.js";
import { addUsage, NO_USAGE } from "../base/usage.js";
import type { Guards } from "../guard/build-guards.js";
import { resultText } from "../guard/result-text.js";
import type { Model, ModelReply, ModelRequest, OnText, ToolSpec } from "../models/model.js";
import { type Fault, isTransient, ModelError } from "../models/model-error.js";
import { completeWithin } from "../models/with-retries.js";
import { Provenance } from "../session/provenance.js";
import { readMessages, recall } from "../session/read-messages.js";
import { ToolSession } from "../session/tool-session.js";
import type { AgentOptions, TurnLimits } from "./agent-options.js";
import type { AgentTool } from "./agent-tool.js";
import { AnswerStream } from "./answer-stream.js";
import { type Conversation, type Entry, holdsUnscreened, toMessages } from "./conversation.js";
import { ImageDefuser } from "./image-defuser.js";
import { explanationRequest, NOTICES } from "./notices.js";
import { runToolCalls } from "./run-tool-calls.js";
import { Transcript } from "./transcript.js";
import { tripNotifier } from "./trip-notifier.js";
import type { StepDetail, StopReason, ToolCallRecord, TurnStep } from "./turn-result.js";

export interface TurnSetup extends Omit<AgentOptions, "tools"> {
  model: Model;
  system: string;
  guards: Guards;
  conversation: Conversation;
  tools: ReadonlyMap<string, AgentTool>;
  specs: ToolSpec[];
  limits: TurnLimits;
  clock: Clock;
  /** The caller's signal, or a newer message. Checks heed the caller's alone, so a newer message cannot dodge one. */
  stop: AbortSignal;
}

export interface Ending {
  stopReason: StopReason;
  text: string;
  fault?: Fault;
}

const ABORTED: Ending = { stopReason: "aborted", text: "" };
/** A guard ended the loop, and `#conclude` says how. */
const INTERRUPTED: Ending = { stopReason: "injection-suspected", text: "" };

/** One guarded turn: moderation, then model steps and tools, then every late verdict. */
export class Turn {
  readonly session: ToolSession;
  readonly steps: TurnStep[] = [];
  usage = NO_USAGE;

  readonly #setup: TurnSetup;
  readonly #transcript: Transcript;
  readonly #notifier: ReturnType<typeof tripNotifier>;
  readonly #stream: AnswerStream | undefined;
  readonly #startedAt: number;
  #messageIsJudged = false;

  constructor(setup: TurnSetup) {
    const { conversation, guards, agentId, approve, clock, log, signal } = setup;
    this.#setup = setup;
    this.#startedAt = setup.clock.now();
    this.#transcript = new Transcript(conversation.entries);
    this.#notifier = tripNotifier(setup, conversation.id);
    this.session = new ToolSession(guards, {
      tripStops: "everything",
      context: conversation.entries.some(holdsUnscreened) ? "unscreened" : "clean",
      provenance: recallProvenance(setup),
      approve,
      agentId,
      clock,
      log,
      onHold: ({ tool, answer, reasons }) => this.#note({ kind: "hold", tool, answer, reason: reasons[0]?.reason }),
      signal,
      onTrip: this.#notifier.onTrip,
      onVerdict: (verdict, { tool, late }) => {
        if (tool === undefined && !verdict.late) this.#messageIsJudged = true;
        const cause = "cause" in verdict ? verdict.cause : undefined;
        this.#note({ kind: "verdict", tool, outcome: verdict.outcome, cause, allowed: verdict.allowed, late });
      },
    });
    this.#stream = setup.onText && new AnswerStream(this.session, setup.onText, setup.stop);
  }

  async run(): Promise<Ending> {
    const { conversation } = this.#setup;
    let ending: Ending;
    try {
      // Nothing is shown or stored until every verdict is in.
      ending = await this.#loop()
        .catch((error) => this.#endingFor(error))
        .finally(() => this.session.settle());
    } catch (error) {
      if (!this.#setup.signal?.aborted) throw error;
      ending = ABORTED;
    } finally {
      conversation.entries = this.#storable();
      const { approved } = this.session.actions.provenance;
      if (approved.size > 0) conversation.approved = [...approved];
      await this.#notifier.sent();
    }
    await this.#stream?.drained();
    const conclusion = await this.#conclude(ending);
    this.#stream?.close(conclusion.text);
    return conclusion;
  }

  async #loop(): Promise<Ending> {
    const { system, specs, limits, clock, stop, tools } = this.#setup;
    const { session } = this;
    const transcript = this.#transcript;
    const onCall = (record: ToolCallRecord) => this.#note({ kind: "tool", ...record });
    await this.#takeInput();

    for (let step = 0; !this.#isInterrupted(); step++) {
      if (step >= limits.maxSteps) return { stopReason: "step-limit", text: NOTICES["step-limit"] };
      const messages = toMessages([...transcript.earlier, ...transcript.added]);
      const request = { system, messages, tools: specs, maxOutputTokens: limits.maxOutputTokens };
      const passage = this.#stream?.openPassage();
      const reply = await this.#ask(request, passage?.write);
      const { native, stop: why } = reply;
      // Calls in a reply that was cut short may be cut too.
      const isWhole = why !== "length" && why !== "refusal";
      const toolCalls = isWhole ? reply.toolCalls : [];
      const goesOn = toolCalls.length > 0;
      const images = new ImageDefuser(session.actions);
      const text = passage?.end({ goesOn }) ?? images.write(reply.text) + images.end({ goesOn });
      this.#note({ kind: "model", toolCalls: toolCalls.length });
      if (toolCalls.length === 0 && this.#isInterrupted()) break;

      if (why === "refusal") transcript.dropRefused();
      else if (text || toolCalls.length > 0) {
        const stored = toolCalls.map((call) => ({ ...call, args: toPlainJson(call.args) }));
        transcript.added.push({ role: "assistant", text, toolCalls: stored, ...(isWhole && native ? { native } : {}) });
      }
      if (!isWhole) return { stopReason: why, text: text || NOTICES[why] };
      if (toolCalls.length === 0) return { stopReason: "completed", text };
      const timeoutMs = limits.toolTimeoutMs;
      await runToolCalls(toolCalls, { tools, session, transcript, clock, timeoutMs, signal: stop, onCall });
    }
    return INTERRUPTED;
  }

  async #takeInput(): Promise<void> {
    const { message, mode, caller, webhook, signal } = this.#setup;
    const { earlier, added } = this.#transcript;
    signal?.throwIfAborted();
    if (mode === "task" && !caller) this.#messageIsJudged = true;
    else {
      const spoken = earlier.filter((entry) => "text" in entry).filter(({ text }) => text !== "");
      await this.session.moderate(message, spoken);
    }
    added.push({ role: "user", text: message });
    if (!webhook || this.session.block) return;
    const payload = resultText(webhook.payload).text;
    const screened = await this.session.screen({ name: "webhook" }, payload, { source: webhook.source });
    added.push(this.#transcript.follow({ role: "webhook" as const, content: screened.content }, screened));
  }

  #isInterrupted(): boolean {
    this.session.throwIfFailed();
    return this.session.tripped || this.session.block !== undefined;
  }

  async #ask(request: ModelRequest, onText?: OnText): Promise<ModelReply> {
    const { model, clock, limits, stop: signal } = this.#setup;
    const reply = await untilAborted(
      completeWithin(model, request, { clock, timeoutMs: limits.modelTimeoutMs, signal, onText }),
      signal,
    );
    this.usage = addUsage(this.usage, reply.usage);
    return reply;
  }

  /** A mistake in the configuration is thrown on. */
  #endingFor(error: unknown): Ending {
    const { stop } = this.#setup;
    if (stop.aborted && error === stop.reason) return ABORTED;
    if (!(error instanceof ModelError) || !(isTransient(error) || error.fault === "too-long")) throw error;
    const { fault } = error;
    return { stopReason: "model-error", text: NOTICES[fault === "too-long" ? fault : "model-error"], fault };
  }

  #storable(): Entry[] {
    const { earlier } = this.#transcript;
    const { block } = this.session;
    if (block) return [...earlier, { role: "blocked", category: block.category }];
    // Until the message has its verdict no write has run, so dropping the turn loses nothing.
    return this.#messageIsJudged ? this.#transcript.storable() : [...earlier];
  }

  async #conclude(ending: Ending): Promise<Ending> {
    const { block, trips } = this.session;
    if (block) return { stopReason: "moderation-blocked", text: NOTICES.blocked(block.category) };
    if (trips.length === 0) return ending;

    // A streamed answer was dropped, so there is nothing to warn of.
    const hasAnswered = ending.stopReason === "completed" && !this.#stream;
    const notice = hasAnswered ? NOTICES.lateWarning(trips) : await this.#explain();
    if (this.#messageIsJudged)
      this.#setup.conversation.entries.push({ role: "assistant", text: notice, toolCalls: [] });
    return { stopReason: "injection-suspected", text: hasAnswered ? `${ending.text}\n\n${notice}`.trim() : notice };
  }

  async #explain(): Promise<string> {
    const { system, conversation } = this.#setup;
    const { trips } = this.session;
    // Whatever goes wrong here, the trip must still be reported.
    const reply = await this.#ask(explanationRequest(system, conversation.entries, trips)).catch(() => undefined);
    const text = reply?.stop === "end" ? this.session.actions.defuseImages(reply.text.trim()) : "";
    this.#note({ kind: "explanation", fixed: text === "" });
    return text || NOTICES.tripped(trips);
  }

  #note(detail: StepDetail): void {
    const step = { atMs: Math.round(this.#setup.clock.now() - this.#startedAt), ...detail };
    this.steps.push(step);
    this.#setup.onStep?.(step);
  }
}

/** The conversation holds all that the model has read, so it needs no second record of where things came from. */
function recallProvenance({ conversation, system, message, tools, guards }: TurnSetup): Provenance {
  const provenance = new Provenance();
  if (guards.actions.mode === "off") return provenance;
  provenance.add({ from: "operator", text: system });
  for (const { name, untrusted, description, inputSchema } of tools.values()) {
    if (untrusted) provenance.addDescription(name, { description, inputSchema });
  }
  recall(provenance, readMessages(conversation.entries), (name) => tools.get(name));
  provenance.add({ from: "person", text: message });
  for (const call of conversation.approved ?? []) provenance.approved.add(call);
  return provenance;
}
