import { CLOCK, FUNCTION, type Rule, TEXT, withMethods } from "../base/check-options.js";
import type { Guards } from "../guard/build-guards.js";
import type { Audience } from "./trip-notifier.js";

/** What `runAgent` and `guardTools` both take. */
export interface GuardingOptions extends Audience {
  /** Default: `createGuards()`. */
  guards?: Guards;
  signal?: AbortSignal;
}

export const GUARDING_RULES = {
  guards: withMethods("what createGuards() returns", "checkToolResult", "checkMessage"),
  agentId: TEXT,
  onEvent: FUNCTION,
  signal: withMethods("an AbortSignal", "throwIfAborted"),
  clock: CLOCK,
  log: FUNCTION,
} satisfies Record<keyof GuardingOptions, Rule>;

export const GUARDING_REMEDIES = Object.fromEntries(
  ["moderator", "tripwire", "moderation", "mask", "project"].map((key) => [
    key,
    `pass \`guards: createGuards({ ${key} })\``,
  ]),
);
