import type { Turn } from "../base/turn.js";
import type { Usage } from "../base/usage.js";
import type { Guard } from "./guard.js";
import type { Category, Judgement } from "./verdict.js";

export interface Subject {
  text: string;
  /** Context only; never judged. */
  history: readonly Turn[];
}

/** What a moderator tells the check while it works. */
export interface Progress {
  signal?: AbortSignal;
  onReply(usage: Usage, replayed: boolean): void;
  onStage1(flagged: boolean): void;
}

/** Judges text for one guard: a model in two stages, or the embedded detectors. */
export interface Moderator {
  id: string;
  /** Longer text is not judged, and so not passed on. */
  maxChars: number;
  categories(guard: Guard): Category[];
  judge(guard: Guard, subject: Subject, progress: Progress): Promise<Judgement>;
}
