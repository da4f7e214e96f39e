import type { LogEntry } from "../base/log.js";
import type { Source } from "../base/screen-policy.js";
import type { Category } from "./verdict.js";

export const GUARD_NAMES = ["tripwire", "moderation"] as const;
export type GuardName = (typeof GUARD_NAMES)[number];

export type Stage = "stage1" | "stage2";

/** A guard is data. The engine owns tags, windows, deadlines and both stages, and never asks which guard it runs. */
export interface Guard {
  name: GuardName;
  source: Source;
  /** The system prompt of both stages, so that a provider can cache it. */
  policy: string;
  /** What the tag around the text is called, before its random suffix. */
  tag: string;
  /** Each stage's task, stated after the text. */
  tasks: Record<Stage, string>;
  /** The field of stage 2's answer that decides, and what each of its values means. */
  decision: { field: string; values: ReadonlyMap<boolean | string, Category | "clean"> };
  /** What happens when stage 1 gives no answer, and when stage 2 gives none after a flag. */
  onFailure: { stage1: "pass" | "stop"; stage2: "pass" | "stop" };
  logs: Record<"stop" | "detected" | "unconfirmed" | "failOpen" | "late", Pick<LogEntry, "level" | "code">>;
}

export function violationsOf({ decision }: Guard): Category[] {
  return [...decision.values.values()].filter((category) => category !== "clean");
}

/** Adds the operator's words on what is normal here. Without them the prompt is unchanged, and so are recordings. */
export function withPolicy(guard: Guard, policy: string | undefined): Guard {
  if (!policy?.trim()) return guard;
  const lead = "The operator of this system wrote the following. Where it differs from the lists above, follow it.";
  return { ...guard, policy: `${guard.policy}\n\n## What is normal here\n\n${lead}\n\n${policy.trim()}` };
}

export const DEFAULT_WAIT_MS = 3_500;
export const DEFAULT_TIMEOUT_MS = 30_000;
