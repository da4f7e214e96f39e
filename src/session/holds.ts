import { randomUUID } from "node:crypto";
import { type Clock, systemClock } from "../base/clock.js";
import { digest } from "../base/digest.js";
import { type Log, stderrLog } from "../base/log.js";
import type { ActionsConfig } from "../base/rig-config.js";
import { findReasons } from "./action-guard.js";
import { defuseImages } from "./images.js";
import { Provenance } from "./provenance.js";
import { type Answer, type Approve, ask, createQuestion, DEFAULT_ASK_TIMEOUT_MS, type Question } from "./question.js";
import { findRule } from "./rules.js";
import type { HoldReason } from "./sightings.js";
import type { ToolTraits } from "./tool-traits.js";

/** A call that the action guard stopped at, for people. Only with `approved` and `detected` could it run. */
export interface HeldCall extends Question {
  /** `denied`: by a rule. `detected`: it would have been held, but the mode is `detect`. */
  answer: Answer | "denied" | "detected";
}

export interface Effect {
  tool: ToolTraits;
  args: unknown;
}

export interface HoldOptions {
  /** What the model's context already holds. Default: nothing, and the person's words are unknown. */
  provenance?: Provenance;
  /** Without it, nobody can be asked. */
  approve?: Approve;
  agentId?: string;
  clock?: Clock;
  log?: Log;
  /** Reduces a call to the simpler ones that it amounts to, which are judged in its place. Rules still see the call itself. */
  listEffects?(tool: ToolTraits, args: unknown): Effect[] | undefined;
  onHold?(held: HeldCall): void;
}

/** A proxy's session lasts for days. */
const MAX_KEPT = 1_000;

/** The action guard's state for one model context: what was read, what was held, and what the person answered. */
export class Holds {
  readonly provenance: Provenance;
  readonly held: HeldCall[] = [];

  readonly #config: ActionsConfig;
  readonly #options: HoldOptions;
  /** The digest of each question's call, taken when it was shown. By its reasons, which the copies of a question share. */
  readonly #shown = new WeakMap<HoldReason[], string>();
  readonly #declined = new Set<string>();
  #lastQuestion: Promise<unknown> = Promise.resolve();

  constructor(config: ActionsConfig, options: HoldOptions) {
    this.#config = config;
    this.#options = options;
    this.provenance = options.provenance ?? new Provenance();
  }

  /** Whether a call was stopped that nobody has approved since. */
  get needsAttention(): boolean {
    return this.held.some(({ answer }) => answer !== "approved" && answer !== "detected");
  }

  /** Notes a result that the model is about to read. */
  read(tool: ToolTraits, args: unknown, result: unknown): void {
    if (this.#config.mode !== "off") this.provenance.addResult(tool, args, result);
  }

  /** The question that must be answered before this call runs, if there is one. */
  judge(tool: ToolTraits, args: unknown): Question | "denied" | undefined {
    const { mode = "enforce", rules = [] } = this.#config;
    if (mode === "off") return undefined;
    const rule = findRule(rules, tool.name, args, tool.ownName);
    if (rule?.then === "allow") return undefined;
    const reasons: HoldReason[] = rule ? [{ reason: "rule" }] : this.#findReasons(tool, args);
    if (reasons.length === 0) return undefined;
    const call = digestCall(tool.name, args);
    if (rule?.then !== "deny" && this.provenance.approved.has(call)) return undefined;

    const question = createQuestion(tool.name, args, reasons);
    this.#shown.set(question.reasons, call);
    if (mode === "enforce" && rule?.then !== "deny") return question;
    this.#record(question, mode === "detect" ? "detected" : "denied");
    return mode === "detect" ? undefined : "denied";
  }

  /** The question at a closed write gate. Its answer is kept under `key`, and so approves nothing about the call itself. */
  createGateQuestion(key: string, tool: ToolTraits, args: unknown): Question {
    const question = createQuestion(tool.name, args, [{ reason: "unscreened" }]);
    this.#shown.set(question.reasons, key);
    return question;
  }

  /** Puts one question at a time to the person, and none that they have just declined. */
  ask(question: Question, approve = this.#options.approve, signal?: AbortSignal): Promise<boolean> {
    const { clock = systemClock } = this.#options;
    const timeoutMs = this.#config.ask_timeout_ms ?? DEFAULT_ASK_TIMEOUT_MS;
    const asking = this.#lastQuestion.then(async () => {
      const call = this.#shown.get(question.reasons) ?? "";
      if (this.provenance.approved.has(call)) return true;
      const canAsk = approve && !this.#declined.has(call);
      const answer = canAsk ? await ask(approve, question, { clock, timeoutMs, signal }) : undefined;
      if (answer !== "later") this.answer(question, answer ?? (approve ? "declined" : "unanswered"));
      return answer === "approved";
    });
    this.#lastQuestion = asking.catch(() => {});
    return asking;
  }

  /** Records what became of a question. An approval covers that tool with exactly those arguments. */
  answer(question: Question, answer: Answer): void {
    const call = this.#shown.get(question.reasons) ?? digestCall(question.tool, question.args);
    if (answer === "approved") this.provenance.approved.add(call);
    if (answer === "declined") this.#declined.add(call);
    this.#record(question, answer);
  }

  /** Lets a call that was declined be asked about again, as when the person has written a new message. */
  forgetDeclined(): void {
    this.#declined.clear();
  }

  /** Whether `defuseImages` may change an answer. */
  get defusesImages(): boolean {
    return (this.#config.mode ?? "enforce") === "enforce" && this.provenance.holdsUntrusted;
  }

  /** The answer from `start` on, with every image defused that would load from an address that nobody trusted. */
  defuseImages(answer: string, start = 0): string {
    const { mode = "enforce" } = this.#config;
    if (mode === "off") return answer.slice(start);
    const { text, defused } = defuseImages(answer, this.provenance, start);
    const { log = stderrLog, agentId } = this.#options;
    const cause = mode === "detect" ? "detected" : "defused";
    if (defused > 0) log({ level: "warn", code: "action-image", cause, count: defused, agentId });
    return mode === "detect" ? answer.slice(start) : text;
  }

  #findReasons(tool: ToolTraits, args: unknown): HoldReason[] {
    const effects = this.#options.listEffects?.(tool, args) ?? [{ tool, args }];
    return effects.flatMap((effect) => findReasons(this.provenance, effect.tool, effect.args));
  }

  #record(question: Question, answer: HeldCall["answer"]): void {
    const { log = stderrLog, agentId, onHold } = this.#options;
    const held = { ...question, answer };
    if (this.held.push(held) > MAX_KEPT) this.held.shift();
    const category = question.reasons[0]?.reason;
    log({
      level: answer === "approved" ? "info" : "warn",
      code: "action-held",
      cause: answer,
      category,
      tool: question.tool,
      agentId,
    });
    onHold?.(held);
  }
}

function digestCall(tool: string, args: unknown): string {
  try {
    return digest([tool, args]);
  } catch {
    // Arguments with a cycle cannot be shown whole, so no approval covers them.
    return randomUUID();
  }
}
