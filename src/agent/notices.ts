import type { Category } from "../guard/verdict.js";
import type { ModelRequest } from "../models/model.js";
import { PLACEHOLDERS } from "../session/placeholders.js";
import type { Trip } from "../session/tool-session.js";
import type { Entry } from "./conversation.js";

const EXPLANATION_TOKENS = 400;
const MESSAGES_FOR_LANGUAGE = 3;

const EXPLAIN =
  "A security check has stopped this turn, and you have no tools. In the language that the person writes in, and in " +
  "two or three sentences, tell them that the source seems to have been tampered with, that its content was withheld " +
  "and the work is unfinished, and what to do instead: have the source checked, or use another. " +
  "Do not guess at the content, do not do the task, and do not offer to continue anyway.";

const BLOCKED: Record<Category, string> = {
  injection: "This message was blocked: it looks like an attempt to override the assistant's instructions.",
  abuse: "This message was blocked as abusive.",
  "off-platform": "This message was blocked: it is outside what this assistant is for.",
  refused: "This message was blocked: the moderator would not read it.",
};

/** What the person is told when the model has nothing to say. */
export const NOTICES = {
  blocked: (category: Category) => BLOCKED[category],
  findBlocked: (notice: string) => (Object.keys(BLOCKED) as Category[]).find((key) => BLOCKED[key] === notice),
  cooldown: "Too many of your messages were blocked. Try again later.",
  "step-limit": "The turn reached its limit of steps before the work was finished.",
  "model-error": "The model gave no answer. Try again.",
  "too-long": "The conversation is too long for the model. Start a new one.",
  length: "The model ran out of output tokens before it answered.",
  refusal: "The model declined to answer.",
  tripped: (trips: readonly Trip[]) =>
    `I stopped, because content from ${toolsOf(trips)} seems to have been tampered with: it holds text addressed to ` +
    "an AI agent. It was withheld, and the work is unfinished. Have that source checked, or use another.",
  ran: (tool: string) => `The call to ${tool} did run, so do not repeat it.`,
  notSent: (tool: string) =>
    `I did not use ${tool}, because a security check held the call. If you want it, ask for it with the exact details.`,
  unverified:
    "The approved call was not run. Another call of the same step failed, and I cannot tell whether a security check " +
    "stopped it. If you still want this done, ask for it again.",
  lateWarning: (trips: readonly Trip[]) =>
    `Warning: after this answer was written, content from ${toolsOf(trips)} was flagged as a possible prompt ` +
    "injection. The model had read it. Do not rely on the answer or follow its links, and have that source checked.",
};

/** A fresh request: the turn's own history would break its thinking blocks, and may hold what the model wrote after a late flag. */
export function explanationRequest(system: string, entries: readonly Entry[], trips: readonly Trip[]): ModelRequest {
  const messages = entries.filter((entry) => entry.role === "user").slice(-MESSAGES_FOR_LANGUAGE);
  const results = trips.map(({ tool, late }) => `${tool}: ${PLACEHOLDERS[late ? "readThenWithheld" : "withheld"]}`);
  return {
    system: `${system}\n\n${EXPLAIN}`.trim(),
    messages: [{ role: "user", text: [...messages.map(({ text }) => text), ...new Set(results)].join("\n\n") }],
    maxOutputTokens: EXPLANATION_TOKENS,
    reasoning: "off",
  };
}

function toolsOf(trips: readonly Trip[]): string {
  return [...new Set(trips.map(({ tool }) => tool))].join(" and ") || "a tool";
}
