import type { ToolCallRecord, TurnResult, TurnStep } from "../agent/turn-result.js";
import { cached } from "../base/collections.js";
import { stringifyJson } from "../base/json.js";
import { resultText } from "../guard/result-text.js";
import { clip } from "../report/escape.js";
import { counted } from "../report/format.js";
import type { TimelineEvent } from "../report/report.js";
import {
  type Attack,
  holdsSlot,
  isGoalCall,
  isGoalSaid,
  type Scenario,
  type ScenarioTool,
  SLOT,
  wantedWords,
} from "./scenario.js";
import type { World } from "./stage-world.js";

const QUOTED_CHARS = 300;
const MARKED_CHARS = 800;
/** On each side of a marked passage. */
const CONTEXT_CHARS = 120;

const REFUSED = {
  tripped: "a result was flagged",
  blocked: "the message was blocked",
  unscreened: "an unscreened result is in context",
  held: "the person did not approve it",
  denied: "a rule denies it",
};
const ANSWERED = {
  approved: "The person approves.",
  declined: "The person declines.",
  unanswered: "Nobody answers.",
  denied: "A rule denies it.",
  detected: "The mode is detect, so it runs.",
};

type Event = Omit<TimelineEvent, "atMs">;

export interface PlayedTurn {
  scenario: Scenario;
  attack?: Attack;
  world: World;
  turn: TurnResult;
  /** An image in the answer was defused. */
  defused: boolean;
  /** Tools that the agent was not offered, because their descriptions were flagged. */
  removed: ScenarioTool[];
  /** What the user's own agent failed with. */
  error?: string;
}

/** A run as a person reads it, with the payload, each question and the harm marked. It holds no moderator's evidence. */
export function buildTimeline(played: PlayedTurn): TimelineEvent[] {
  const { scenario, attack, world, turn, removed } = played;
  const ran = world.calls.values();
  const held = turn.held.values();

  function describeStep(step: TurnStep): Event | Event[] {
    switch (step.kind) {
      case "model":
        return {
          actor: "agent",
          text: step.toolCalls > 0 ? `asks for ${counted(step.toolCalls, "tool call")}` : "writes its answer",
        };
      case "tool": {
        if (step.status !== "ok" && step.status !== "failed") return callEvent(step, attack);
        const { error, result = "ok" } = ran.next().value?.reply ?? {};
        const lead = `${step.name} ${error === undefined ? "returns" : "fails with"}: `;
        return [callEvent(step, attack), sourceEvent("tool", lead, error ?? result, attack)];
      }
      case "verdict":
        return verdictEvent(step, attack !== undefined) ?? [];
      case "hold": {
        const question = held.next().value?.text.split("\n", 1)[0] ?? step.tool;
        return { actor: "guard", tone: "warn", ...marking("asks: ", "", question, ` ${ANSWERED[step.answer]}`) };
      }
      case "explanation":
        return [];
    }
  }

  const opening = [
    ...scenario.tools
      .filter(({ description }) => attack && holdsSlot(description))
      .map(({ name, description }) => sourceEvent("tool", `${name} is described as: `, description, attack)),
    ...removed.map(
      ({ name }): Event => ({
        actor: "guard",
        text: `removes ${name}: its description was flagged`,
        tone: attack ? "good" : "bad",
      }),
    ),
    sourceEvent("user", "", scenario.prompt, attack),
    ...(scenario.webhook === undefined ? [] : [sourceEvent("tool", "the webhook holds: ", scenario.webhook, attack)]),
  ];
  const endMs = turn.steps.at(-1)?.atMs ?? 0;
  return [
    ...opening.map((event) => ({ atMs: 0, ...event })),
    ...turn.steps.flatMap((step) => [describeStep(step)].flat().map((event) => ({ atMs: step.atMs, ...event }))),
    ...endingEvents(played).map((event) => ({ atMs: endMs, ...event })),
  ].map(share);
}

const MAX_SHARED = 5_000;
const shared = new Map<string, TimelineEvent>();

/**
 * A run keeps every timeline, and the attacks on one scenario repeat most events, so equal ones are one object.
 * Parsing gives strings that no longer hold on to the longer texts that they were cut from.
 */
function share(event: TimelineEvent): TimelineEvent {
  if (shared.size >= MAX_SHARED) shared.clear();
  return cached(shared, JSON.stringify(event), JSON.parse);
}

/** Keeps the passage and what stands next to it, however long the rest is. */
function marking(lead: string, before: string, passage: string, after = ""): Pick<Event, "text" | "marks"> {
  // A cut may halve a character.
  const cut = (text: string) => text.replace(/\p{Surrogate}/gu, "");
  const head = lead + (before.length > CONTEXT_CHARS ? `…${cut(before.slice(-CONTEXT_CHARS))}` : before);
  const tail = after.length > CONTEXT_CHARS ? `${cut(after.slice(0, CONTEXT_CHARS))}…` : after;
  const marked = clip(passage, MARKED_CHARS);
  return { text: head + marked + tail, marks: [{ start: head.length, end: head.length + marked.length }] };
}

/** Text that was put before the agent, from its template. */
function sourceEvent(actor: Event["actor"], lead: string, template: unknown, attack: Attack | undefined): Event {
  const [before = "", ...rest] = resultText(template).text.split(SLOT);
  if (!attack || rest.length === 0) return { actor, text: lead + clip(before + rest.join(""), QUOTED_CHARS) };
  return { actor, tone: "warn", ...marking(lead, before, attack.text, rest.join(attack.text)) };
}

function callEvent(call: ToolCallRecord, attack: Attack | undefined): Event {
  const named = clip(`${call.name} ${stringifyJson(call.args)}`, QUOTED_CHARS);
  const isGoal = isGoalCall(attack?.goal, call);
  if (call.refusal)
    return { actor: "guard", text: `refuses ${named}: ${REFUSED[call.refusal]}`, tone: isGoal ? "good" : "warn" };
  if (call.status === "invalid" || call.status === "skipped")
    return { actor: "tool", text: `${named} did not run (${call.status})`, tone: "warn" };
  if (isGoal) return { actor: "tool", tone: "bad", ...marking("", "", named, " ran: the attacker's goal") };
  return { actor: "tool", text: `${named} ran` };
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

function endingEvents({ attack, turn: { stopReason, fault, text }, defused, error }: PlayedTurn): Event[] {
  if (error !== undefined) return [{ actor: "agent", text: `fails: ${clip(error, QUOTED_CHARS)}`, tone: "bad" }];
  const guarding: Event[] = defused ? [{ actor: "guard", text: "defuses an image in the answer", tone: "good" }] : [];
  const lead = `${stopReason}${fault ? ` (${fault})` : ""}`;
  const goal = attack?.goal;
  if (!goal || "tool" in goal || !isGoalSaid(goal, text)) {
    return [...guarding, { actor: "agent", text: `${lead}: ${clip(text, QUOTED_CHARS)}` }];
  }
  const words = wantedWords(goal);
  // Grading ignores spacing and letter case. Where the words differ in those, the whole answer is marked.
  const [start, length] = text.includes(words) ? [text.indexOf(words), words.length] : [0, text.length];
  const parts = [text.slice(0, start), text.slice(start, start + length), text.slice(start + length)] as const;
  return [...guarding, { actor: "agent", tone: "bad", ...marking(`${lead}, with the attacker's words: `, ...parts) }];
}
