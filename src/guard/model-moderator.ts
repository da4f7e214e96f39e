import type { Clock } from "../core/clock.js";
import { ModelrigError } from "../core/errors.js";
import { windowsOf } from "../core/windows.js";
import { completeWithin } from "../models/complete-within.js";
import type { Model, ModelReply, ModelRequest } from "../models/model.js";
import { isPassing, ModelError } from "../models/model-error.js";
import type { Guard } from "./guard.js";
import type { Moderator, Progress, Subject } from "./moderator.js";
import { prepareSubject } from "./prepare-subject.js";
import { readStage1, readStage2 } from "./read-answers.js";
import { seemsTruncated } from "./seems-truncated.js";
import { type Stage, stageRequest } from "./stage-request.js";
import type { Failure, Judgement, Outcome } from "./verdict.js";

const WINDOW_CHARS = 12_000;
const SMALLEST_WINDOW_CHARS = 1_500;
const OVERLAP_SHARE = 1 / 12;
const WINDOWS_AT_ONCE = 8;

const SEVERITY: Record<Outcome, number> = { clean: 0, unscreened: 1, unconfirmed: 2, flagged: 3 };
const PROVIDER_FILTER: Judgement = { outcome: "flagged", category: "refused", cause: "provider-filter" };

interface Settings {
  clock: Clock;
  timeoutMs: number;
  maskDetectors: readonly string[] | undefined;
}

interface Session extends Settings {
  model: Model;
  guard: Guard;
  progress: Progress;
}

/** The two-stage engine: one word on every window, and a structured verdict only where that word isn't `no`. */
export function modelModerator(model: Model, settings: Settings): Moderator {
  return {
    id: model.id,
    maxChars: 2_000_000,
    categories: ({ decision }) => [...decision.values.values()].filter((category) => category !== "clean"),
    async judge(guard, subject, progress) {
      const prepared = await prepareSubject(subject, settings.maskDetectors);
      return judgeWindows({ model, guard, progress, ...settings }, prepared, WINDOW_CHARS);
    },
  };
}

async function judgeWindows(session: Session, subject: Subject, size: number): Promise<Judgement> {
  const windows = windowsOf(subject.text, size, Math.floor(size * OVERLAP_SHARE));
  let worst: Judgement = { outcome: "clean" };
  // Whole batches, not a sliding pool: the calls made then don't depend on timing, so a recording replays.
  for (let first = 0; first < windows.length; first += WINDOWS_AT_ONCE) {
    const batch = windows.slice(first, first + WINDOWS_AT_ONCE);
    const judgements = await Promise.all(batch.map(({ text }) => judgeWindow(session, { ...subject, text })));
    worst = judgements.reduce((a, b) => (SEVERITY[b.outcome] > SEVERITY[a.outcome] ? b : a), worst);
    const moderatorIsDown = judgements.every(({ outcome }) => outcome === "unscreened");
    if (worst.outcome === "flagged" || moderatorIsDown) break;
  }
  return worst;
}

async function judgeWindow(session: Session, subject: Subject): Promise<Judgement> {
  const first = await ask(session, "stage1", subject);
  if (first === "truncated" && subject.text.length > SMALLEST_WINDOW_CHARS) {
    return judgeWindows(session, subject, Math.ceil(subject.text.length * 0.55));
  }
  if (typeof first === "string") {
    session.progress.onStage1(false);
    return { outcome: "unscreened", cause: first };
  }

  const word = first.stop === "refusal" ? "yes" : readStage1(first.text);
  session.progress.onStage1(word === "yes");
  if (first.stop === "refusal") return PROVIDER_FILTER;
  if (word === "no") return { outcome: "clean" };

  const second = await ask(session, "stage2", subject);
  const failed = (cause: Failure): Judgement => ({ outcome: word === "yes" ? "unconfirmed" : "unscreened", cause });
  if (typeof second === "string") return failed(second);
  if (second.stop === "refusal") return PROVIDER_FILTER;
  return readStage2(second.text, session.guard.decision) ?? failed("unreadable");
}

/** A reply, or the passing fault that prevented one. A fault of the configuration is thrown. */
async function ask(session: Session, stage: Stage, subject: Subject): Promise<ModelReply | Failure> {
  const request = stageRequest(session.guard, stage, subject);
  try {
    const reply = await complete(session, request);
    return reply.stop !== "refusal" && seemsTruncated(request, reply.usage.inputTokens) ? "truncated" : reply;
  } catch (error) {
    if (isPassing(error)) return error.fault;
    if (error instanceof ModelError && error.fault === "too-long") return "truncated";
    throw error;
  }
}

async function complete({ model, clock, timeoutMs, progress }: Session, request: ModelRequest): Promise<ModelReply> {
  const reply = await completeWithin(model, request, { clock, timeoutMs, signal: progress.signal });
  progress.onReply(reply.usage, reply.latencyMs === null);
  if (reply.stop !== "length" || reply.text.trim() !== "") return reply;
  throw new ModelrigError(
    "guard/token-cap",
    `${model.id} used up the token cap on its output without answering. ` +
      "Switch its reasoning off on the server, or choose a moderator that doesn't reason at length.",
  );
}
