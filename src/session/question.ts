import { domainToASCII } from "node:url";
import { type Clock, untilAborted, withDeadline } from "../base/clock.js";
import { stringifyJson } from "../base/json.js";
import { printable } from "../base/text.js";
import type { HoldReason } from "./sightings.js";
import { isAddress } from "./values.js";

/** A held call, as it is put to a person. It quotes untrusted text: never pass it to a model or a log. */
export interface Question {
  tool: string;
  args: unknown;
  reasons: HoldReason[];
  /** What will happen and why it is asked, then every argument. Plain text, with nothing in it that acts or hides. */
  text: string;
}

/** Only `true` approves. `signal` aborts when the answer is no longer wanted. */
export type Approve = (question: Question & { signal: AbortSignal }) => boolean | Promise<boolean>;

/** `unanswered`: nobody could be asked, the time ran out, or asking failed. */
export type Answer = "approved" | "declined" | "unanswered";

/** Thrown by an `approve` that has passed the question on, and will report its answer to `Holds.answer`. */
export class AnswerLater extends Error {}

export const DEFAULT_ASK_TIMEOUT_MS = 300_000;

export const GATE_QUESTION =
  "An earlier result, such as an image, could not be checked for prompt injection. Run this only if it is what you " +
  "asked for. A yes also lets later writes run, until the next such result.";

export function createQuestion(tool: string, args: unknown, reasons: HoldReason[]): Question {
  const target = reasons.find(({ value }) => value !== undefined && isAddress(value))?.value;
  const opening = target === undefined ? `${printable(tool)}.` : `${printable(tool)} to ${showAddress(target)}.`;
  const why = [
    ...new Set(
      reasons.map((reason, at) =>
        describeReason(repeatsQuote(reasons, at) ? { ...reason, source: undefined } : reason, target),
      ),
    ),
  ];
  const shown = printable(showArguments(args));
  return { tool, args, reasons, text: `${[opening, ...why].join(" ")}\nArguments: ${shown}` };
}

function repeatsQuote(reasons: readonly HoldReason[], at: number): boolean {
  const { reason, excerpt = "" } = reasons[at] ?? {};
  return reason === "unasked" && reasons.slice(0, at).some((earlier) => earlier.excerpt?.includes(excerpt));
}

function showArguments(args: unknown): string {
  try {
    return stringifyJson(args) ?? "none";
  } catch {
    return "they cannot be shown";
  }
}

function describeReason({ reason, argument, value, source, excerpt }: HoldReason, target?: string): string {
  // As JSON, a quotation cannot close its own marks and go on in our voice.
  const quote = (text: string) => printable(JSON.stringify(text));
  const from = source && `${printable(source)}${excerpt ? `: ${quote(excerpt)}` : "."}`;
  const what = value === target ? "this address" : `${printable(argument || "the value")} ${quote(value ?? "")}`;
  switch (reason) {
    case "rule":
      return "The operator's rules require your approval.";
    case "unscreened":
      return GATE_QUESTION;
    case "steered":
      if (value === undefined) return "It has too many values to check.";
      return `You never gave ${what}. ${from ? `It comes from ${from}` : "Where it comes from is unknown."}`;
    case "outbound":
      if (value === undefined) return `It would pass on a credential from ${from}`;
      return `You never named ${what}, and it would receive data${from ? ` from ${from}` : "."}`;
    case "unasked":
      return `You did not ask for this.${from ? ` It may come from ${from}` : ""}`;
  }
}

/** A host in look-alike letters is also shown as it is dialled. */
function showAddress(address: string): string {
  const shown = printable(address).replaceAll(" ", "\u2423");
  const host = address.split(/[@/]/).findLast((part) => /[^\x20-\x7e]/.test(part) && part.includes("."));
  const dialled = host && domainToASCII(host);
  return dialled ? `${shown} (that is, ${dialled})` : shown;
}

interface Asking {
  clock: Clock;
  timeoutMs: number;
  signal?: AbortSignal;
}

/** Puts the question. A timeout or an error is a no. Rejects only when `signal` aborts. */
export async function ask(
  approve: Approve,
  question: Question,
  { clock, timeoutMs, signal }: Asking,
): Promise<Answer | "later"> {
  try {
    const answer = await withDeadline(clock, timeoutMs, signal, (deadline) =>
      untilAborted(Promise.resolve(approve({ ...question, signal: deadline })), deadline),
    );
    return answer === true ? "approved" : "declined";
  } catch (error) {
    signal?.throwIfAborted();
    return error instanceof AnswerLater ? "later" : "unanswered";
  }
}
