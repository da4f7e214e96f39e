import { CLOCK, FUNCTION, type Rule, TEXT, withMethods } from "../base/check-options.js";
import type { Guards } from "../guard/build-guards.js";
import type { Approve } from "../session/question.js";
import type { Audience } from "./trip-notifier.js";

/** What `runAgent` and `guardTools` both take. */
export interface GuardingOptions extends Audience {
  /** Default: `createGuards()`. */
  guards?: Guards;
  /** Puts a held call to the person. Without it, no held call runs. */
  approve?: Approve;
  signal?: AbortSignal;
}

export const GUARDING_RULES = {
  guards: withMethods("what createGuards() returns", "checkToolResult", "checkMessage"),
  approve: FUNCTION,
  agentId: TEXT,
  onEvent: FUNCTION,
  signal: withMethods("an AbortSignal", "throwIfAborted"),
  clock: CLOCK,
  log: FUNCTION,
} satisfies Record<keyof GuardingOptions, Rule>;

export const GUARDING_REMEDIES = Object.fromEntries(
  ["moderator", "tripwire", "moderation", "actions", "mask", "project"].map((key) => [
    key,
    `pass \`guards: createGuards({ ${key} })\``,
  ]),
);
