import type { Clock } from "../base/clock.js";
import type { GuardConfig } from "../base/rig-config.js";
import type { Usage } from "../base/usage.js";
import type { EarlierMessage, Model, ModelReply, ModelRequest } from "../models/model.js";
import { isTransient, ModelError } from "../models/model-error.js";
import { completeWithin } from "../models/with-retries.js";
import { DEFAULT_TIMEOUT_MS, type Guard, type Stage } from "./guard.js";
import type { Category, Failure, Judgement } from "./verdict.js";

export interface Subject {
  text: string;
  /** Context only; never judged. */
  history: readonly EarlierMessage[];
  /** The tool that returned the text. */
  tool?: string;
}

/** What a moderator gets from the check that it serves, and how it reports back while it works. */
export interface Checking {
  guard: Guard;
  /** That guard's settings. */
  config: GuardConfig;
  clock: Clock;
  signal?: AbortSignal;
  onReply(usage: Usage, replayed: boolean): void;
  /** After a flag, no timer releases the text. */
  onStage1(flagged: boolean): void;
  /** Masking hid part of the text from the moderator. */
  onMasked?(): void;
}

/** Judges text for both guards. The check around it owns the wait, the failure directions and the logs. */
export interface Moderator {
  id: string;
  /** Longer text is not judged, and so not passed on. */
  maxChars: number;
  /** It works in this process, so nothing is sent or spent, and checks gain nothing from running side by side. */
  inProcess: boolean;
  /** False for one whose false alarms are too common to lock a person out for. */
  armsCooldown?: false;
  /** The public sources that it was trained on, on which a measurement would flatter it. */
  trainedOn?: ReadonlySet<string>;
  categories(guard: Guard): Category[];
  /** What each stage would consume on this text. Nothing is sent. Absent for a moderator that is free. */
  estimate?(subject: Subject, guard: Guard): Promise<Partial<Record<Stage, Usage>>>;
  /** Asked when the wait for `judge` runs out. Text that it suspects is held for the verdict, and not passed on. */
  suspects?(subject: Subject, checking: Checking): Promise<boolean>;
  judge(subject: Subject, checking: Checking): Promise<Judgement>;
}

/** Why a moderator's call gave no answer. A fault of the configuration is thrown on. */
export function readFailure(error: unknown): Failure {
  if (isTransient(error)) return error.fault;
  if (error instanceof ModelError && error.fault === "too-long") return "truncated";
  throw error;
}

/** One call to a moderator's model, within the guard's timeout, and counted in the check's usage. */
export async function askModel(model: Model, request: ModelRequest, checking: Checking): Promise<ModelReply> {
  const { clock, config, signal, onReply } = checking;
  const timeoutMs = config.timeout_ms ?? DEFAULT_TIMEOUT_MS;
  const reply = await completeWithin(model, request, { clock, timeoutMs, signal });
  onReply(reply.usage, reply.latencyMs === null);
  return reply;
}
