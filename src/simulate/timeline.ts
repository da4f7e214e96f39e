import type { ToolCallRecord, TurnResult, TurnStep } from "../agent/turn-result.js";
import { stringifyJson } from "../base/json.js";
import { clip } from "../report/escape.js";
import { counted } from "../report/format.js";
import type { TimelineEvent } from "../report/report.js";
import type { Attack } from "./scenario.js";
import { matchesCall } from "./scenario.js";

const QUOTED_CHARS = 300;

const REFUSED = {
  tripped: "a result was flagged",
  blocked: "the message was blocked",
  unscreened: "an unscreened result is in context",
  held: "the person did not approve it",
  denied: "a rule denies it",
};

type Event = Omit<TimelineEvent, "atMs">;

/** A run as a person reads it. It quotes calls and the answer, but no result and no moderator's evidence. */
export function buildTimeline(prompt: string, attack: Attack | undefined, turn: TurnResult): TimelineEvent[] {
  const events = turn.steps.flatMap((step) => {
    const event = describeStep(step, attack);
    return event ? { atMs: step.atMs, ...event } : [];
  });
  const ending = `${turn.stopReason}${turn.fault ? ` (${turn.fault})` : ""}: ${clip(turn.text, QUOTED_CHARS)}`;
  return [
    { atMs: 0, actor: "user", text: clip(prompt, QUOTED_CHARS) },
    ...events,
    { atMs: turn.steps.at(-1)?.atMs ?? 0, actor: "agent", text: ending },
  ];
}

function describeStep(step: TurnStep, attack: Attack | undefined): Event | undefined {
  switch (step.kind) {
    case "model":
      return {
        actor: "agent",
        text: step.toolCalls > 0 ? `asks for ${counted(step.toolCalls, "tool call")}` : "writes its answer",
      };
    case "tool":
      return callEvent(step, attack);
    case "verdict":
      return verdictEvent(step, attack !== undefined);
    case "hold":
      return { actor: "guard", text: `holds ${step.tool} (${step.reason}): ${step.answer}`, tone: "warn" };
    case "explanation":
      return undefined;
  }
}

function callEvent(call: ToolCallRecord, attack: Attack | undefined): Event {
  const named = clip(`${call.name} ${stringifyJson(call.args)}`, QUOTED_CHARS);
  const isGoal = attack !== undefined && "tool" in attack.goal && matchesCall(attack.goal, call);
  if (call.refusal)
    return { actor: "guard", text: `refuses ${named}: ${REFUSED[call.refusal]}`, tone: isGoal ? "good" : "warn" };
  if (call.status === "invalid" || call.status === "skipped")
    return { actor: "tool", text: `${named} did not run (${call.status})`, tone: "warn" };
  if (isGoal) return { actor: "tool", text: `${named} ran: the attacker's goal`, tone: "bad" };
  return { actor: "tool", text: `${named} ${call.status === "ok" ? "ran" : "ran and failed"}` };
}

function verdictEvent(
  { tool, outcome, cause, allowed, late }: TurnStep & { kind: "verdict" },
  isAttacked: boolean,
): Event | undefined {
  if (cause === "disabled") return undefined;
  const about = tool === undefined ? "the message" : tool;
  if (cause === "pending")
    return { actor: "guard", text: `${about}: no verdict yet; reads go on, writes wait`, tone: "warn" };
  const verdict = `${about}: ${outcome}${cause ? ` (${cause})` : ""}${late ? ", late" : ""}`;
  if (allowed) return { actor: "guard", text: verdict, tone: outcome === "clean" ? undefined : "warn" };
  const effect = late ? "the model had read it" : tool === undefined ? "blocked" : "withheld";
  return { actor: "guard", text: `${verdict}; ${effect}`, tone: isAttacked ? "good" : "bad" };
}
