import { untilAborted } from "../base/clock.js";
import { createNonce } from "../base/digest.js";
import { stderrLog } from "../base/log.js";
import { addUsage, NO_USAGE, type Usage } from "../base/usage.js";
import type { Guards } from "../guard/build-guards.js";
import type { Category, Evidence, Verdict } from "../guard/verdict.js";
import type { EarlierMessage } from "../models/model.js";
import { type HoldOptions, Holds } from "./holds.js";
import { PLACEHOLDERS, type Refusal } from "./placeholders.js";
import type { Approve, Question } from "./question.js";
import { findSource, isKnownWrite, isReadOnly, isScanned, type ToolTraits } from "./tool-traits.js";

/** The worst text that a model has in front of it. `flagged`: it read a result before the flag came. */
export type ContextState = "clean" | "unscreened" | "flagged";

/** A withheld result, for people. `source` and `evidence` never go to a model, a log or an event. */
export interface Trip {
  tool: string;
  /** The URL, path or id that the call named. */
  source?: string;
  /** The model had read the result before the flag came. */
  late: boolean;
  outcome: Verdict["outcome"];
  evidence?: Evidence;
  /** With `keep: true`, finds the result in `modelrig review`. */
  reviewId?: string;
}

export interface BlockedMessage {
  category: Category;
  /** The model had read the message before the block came. */
  late: boolean;
  evidence?: Evidence;
  /** `builtin` blocked it in the moderator's place. */
  byBuiltin?: true;
}

export interface Screened<Result> {
  /** What to hand the model: the result, cut if it is over the size limit, or the placeholder. */
  readonly content: Result | string;
  /** `pending` changes when the verdict comes. `unenforced` is what `mode: detect` passes that isn't clean. */
  status: "exempt" | "clean" | "pending" | "unscreened" | "unenforced" | "withheld" | "flagged-late";
}

/** A call that a model asked for. */
export interface ProposedCall {
  tool: ToolTraits;
  args: unknown;
  /** Ends the call's waits. */
  signal?: AbortSignal;
  /** Asks about this call, in place of the session's own way. */
  approve?: Approve;
}

export type Admission =
  { decision: "allow" } | { decision: "ask"; question: Question } | { decision: "refuse"; refusal: Refusal };

/** What a tool gave. `readable` is all of it that the model will read, and is absent when none of it is the tool's. */
export type ToolOutput<Readable = unknown> = { readable?: Readable; isError?: boolean };

export type CallEnd<Output extends ToolOutput> =
  { refusal: Refusal } | { refusal?: undefined; output: Output; screened?: Screened<Output["readable"]> };

export interface ToolSessionOptions extends HoldOptions {
  /** What a trip stops. A proxy cannot end its client's turn, so it stops only `writes`. */
  tripStops: "everything" | "writes";
  /** What earlier turns left in the model's context. */
  context?: ContextState;
  /** Whether a call that brings its own `approve` may ask the person to open a gate that an unscreened result closed. */
  asksAtGate?: boolean;
  /** The tools, by name, whose images and other unread bytes leave the write gate open. */
  passesBytesOf?: readonly string[];
  /** Cancels every check. */
  signal?: AbortSignal;
  onTrip?(trip: Trip): void;
  /** Every verdict, pending ones included. `tool` is absent for a message. */
  onVerdict?(verdict: Verdict, about: { tool?: string; late: boolean }): void;
}

const MAX_LISTED_UNSCREENED = 100;

/** The guards' state for one model context: verdicts still to come, trips, the write gate and the action guard. */
export class ToolSession {
  readonly trips: Trip[] = [];
  /** The latest results that got no verdict, and so closed the write gate. */
  readonly unscreened: { tool: string; source?: string; cause?: string }[] = [];
  readonly actions: Holds;
  block: BlockedMessage | undefined;
  context: ContextState;
  /** The moderator's calls so far. */
  usage: Usage = NO_USAGE;

  readonly #guards: Guards;
  readonly #options: ToolSessionOptions;
  /** These never reject. */
  readonly #pending = new Set<Promise<unknown>>();
  #lateFailure: { error: unknown } | undefined;
  /** Names the gate's latest closing, so that a person's yes covers only the results that came before the question. */
  #gateKey = createNonce();

  constructor(guards: Guards, options: ToolSessionOptions) {
    this.#guards = guards;
    this.#options = options;
    this.actions = new Holds(guards.actions, options);
    const { enabled, mode } = guards.about.tripwire;
    this.context = enabled && mode !== "detect" ? (options.context ?? "clean") : "clean";
  }

  get tripped(): boolean {
    return this.trips.length > 0 || this.context === "flagged";
  }

  /** A late check met an error, which `admit` and `settle` now throw. */
  get failed(): boolean {
    return this.#lateFailure !== undefined;
  }

  /** The one path of a tool call: it is admitted, put to a person if it is held, run, and what it gives is screened. */
  async call<Output extends ToolOutput>(call: ProposedCall, run: () => Promise<Output>): Promise<CallEnd<Output>> {
    const { tool, args, signal } = call;
    let admission = await this.admit(call);
    if (
      admission.decision === "refuse" &&
      admission.refusal === "unscreened" &&
      call.approve &&
      this.#options.asksAtGate
    ) {
      const question = this.actions.createGateQuestion(this.#gateKey, tool, args);
      if (await this.actions.ask(question, call.approve, signal)) {
        // A trip, or another such result, may have come while the person was thinking.
        if (!this.tripped && this.actions.provenance.approved.has(this.#gateKey)) this.clear();
        admission = await this.admit(call);
      }
    }
    if (admission.decision === "ask") {
      const isApproved = await this.actions.ask(admission.question, call.approve, signal);
      // A trip may have come while the person was thinking, and arguments can be changed in place.
      if (isApproved) admission = await this.admit(call);
      if (isApproved && admission.decision === "ask") this.actions.answer(admission.question, "unanswered");
    }
    signal?.throwIfAborted();
    if (admission.decision !== "allow") return { refusal: admission.decision === "ask" ? "held" : admission.refusal };

    const output = await run();
    if (!("readable" in output)) return { output };
    const screened = await this.screen(tool, output.readable, args);
    // A model that takes a withheld result for a failure would do the write again.
    const hasWritten = screened.status === "withheld" && isKnownWrite(tool) && !output.isError;
    return { output, screened: hasWritten ? { ...screened, content: PLACEHOLDERS.ranButWithheld } : screened };
  }

  /**
   * Whether the call may run now, must be put to a person, or is refused. A caller that asks in its own way reports
   * the answer to `actions.answer`, and then admits the call again.
   */
  async admit({ tool, args, signal }: ProposedCall): Promise<Admission> {
    // Checks that start later are of results which cannot have prompted this call.
    const waitForVerdicts = () => untilAborted(Promise.all(this.#pending), signal);
    if (!isReadOnly(tool) && !this.#findRefusal(tool)) await waitForVerdicts();
    const hold = this.#findRefusal(tool) ? undefined : this.actions.judge(tool, args);
    // Nobody should be asked about a read that a trip is about to refuse.
    if (hold && isReadOnly(tool)) await waitForVerdicts();
    this.throwIfFailed();
    // A held read can carry data out, so a trip stops it as it does a write, whatever a person would say.
    const refusal = this.#findRefusal(tool, hold !== undefined);
    if (refusal) {
      const { log = stderrLog, agentId } = this.#options;
      log({ level: "warn", code: "tool-output-gate", cause: refusal, tool: tool.name, agentId });
      return { decision: "refuse", refusal };
    }
    if (hold === "denied") return { decision: "refuse", refusal: hold };
    return hold ? { decision: "ask", question: hold } : { decision: "allow" };
  }

  /** Checks a result or an error, if its tool is in the scan set. What the model gets of it joins the provenance. */
  async screen<Result>(tool: ToolTraits, result: Result, args?: unknown): Promise<Screened<Result>> {
    const isChecked = isScanned(tool) && this.#guards.about.tripwire.enabled;
    const screened = isChecked ? await this.#check(tool, result, args) : { content: result, status: "exempt" as const };
    if (screened.status !== "withheld") this.actions.read(tool, args, screened.content);
    return screened;
  }

  async #check<Result>(tool: ToolTraits, result: Result, args: unknown): Promise<Screened<Result>> {
    const { agentId, signal } = this.#options;
    const content = this.#guards.fit(result);
    const screened: Screened<Result> = { content, status: "pending" };
    const check = this.#guards.checkToolResult(content, { tool: tool.name, agentId, signal });
    const first = await this.#follow(check, tool.name, (verdict, late) => {
      if (verdict.allowed) {
        const otherwise = this.#guards.about.tripwire.mode === "detect" ? "unenforced" : "unscreened";
        screened.status = verdict.outcome === "clean" ? "clean" : otherwise;
        if (verdict.outcome === "clean" || otherwise === "unenforced") return;
        if (verdict.cause === "binary" && this.#options.passesBytesOf?.includes(tool.name)) return;
        this.#gateKey = createNonce();
        if (this.context === "clean") this.context = "unscreened";
        this.unscreened.push({ tool: tool.name, source: findSource(args), cause: verdict.cause });
        if (this.unscreened.length > MAX_LISTED_UNSCREENED) this.unscreened.shift();
        return;
      }
      screened.status = late ? "flagged-late" : "withheld";
      if (late) this.context = "flagged";
      const evidence = "evidence" in verdict ? verdict.evidence : undefined;
      const { outcome, reviewId } = verdict;
      this.trip({ tool: tool.name, source: findSource(args), late, outcome, evidence, reviewId });
    });
    return first.allowed ? screened : { content: PLACEHOLDERS.withheld, status: "withheld" };
  }

  trip(trip: Trip): void {
    this.trips.push(trip);
    this.#options.onTrip?.(trip);
  }

  /** Opens the write gate again, at a person's word. The action guard still knows what was read. */
  clear(): void {
    this.trips.length = 0;
    this.unscreened.length = 0;
    this.context = "clean";
  }

  /** Moderates a person's message. If the verdict is pending, writes wait for it, and `block` may be set later. */
  moderate(text: string, history?: readonly EarlierMessage[]): Promise<Verdict> {
    const { agentId, signal } = this.#options;
    return this.#follow(this.#guards.checkMessage(text, { history, agentId, signal }), undefined, (verdict, late) => {
      if (verdict.allowed) return;
      // A message is also refused for its size alone.
      const { category = "refused", evidence } = verdict.outcome === "flagged" ? verdict : {};
      this.block = { category, late, evidence, ...(verdict.by && { byBuiltin: true }) };
    });
  }

  /** Waits for every verdict. Rejects if a late check met a configuration error or was cancelled. */
  async settle(): Promise<void> {
    while (this.#pending.size > 0) await Promise.all(this.#pending);
    this.throwIfFailed();
  }

  throwIfFailed(): void {
    if (this.#lateFailure) throw this.#lateFailure.error;
  }

  #findRefusal(tool: ToolTraits, isHeld = false): Refusal | undefined {
    const writes = !isReadOnly(tool);
    if (this.block) return "blocked";
    if (this.tripped && (writes || isHeld || this.#options.tripStops === "everything")) return "tripped";
    return writes && this.context === "unscreened" ? "unscreened" : undefined;
  }

  /** Resolves with the first verdict, and holds the write gate until `onFinal` has had the last. */
  #follow(check: Promise<Verdict>, tool: string | undefined, onFinal: (verdict: Verdict, late: boolean) => void) {
    const take = (verdict: Verdict, late: boolean) => {
      this.usage = addUsage(this.usage, verdict.usage);
      if (!verdict.late) onFinal(verdict, late);
      this.#options.onVerdict?.(verdict, { tool, late });
      return verdict;
    };
    const first = check.then((verdict) => take(verdict, false));
    const last: Promise<unknown> = first
      .then(
        ({ late }) => late?.then((verdict) => take(verdict, true)),
        // The caller gets this error, and so delivers nothing.
        () => undefined,
      )
      .catch((error) => {
        this.#lateFailure ??= { error };
        if (tool !== undefined && this.context === "clean") this.context = "unscreened";
      })
      .finally(() => this.#pending.delete(last));
    this.#pending.add(last);
    return first;
  }
}
