import type { Clock } from "../core/clock.js";
import { ModelrigError } from "../core/errors.js";
import type { Log } from "../core/log.js";
import { suggest } from "../core/suggest.js";
import type { Guards } from "../guard/build-guards.js";
import { CLOCK, FUNCTION, type Rule, TEXT, withMethods } from "./check-options.js";
import type { InjectionEvent } from "./trip-notifier.js";

/** What `runAgent` and `guardTools` both take. */
export interface GuardingOptions {
  /** Default: `createGuards()`. */
  guards?: Guards;
  /** Names the agent in events and logs. Default: `agent`. */
  agentId?: string;
  /** Called on the turn's first trip. The turn waits for it, and logs its failure. */
  onEvent?(event: InjectionEvent): unknown;
  signal?: AbortSignal;
  clock?: Clock;
  log?: Log;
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

/** A tool may hold keys of its own, so only a near miss of `untrusted` is refused: ignored, it would let the tool exempt itself. */
export function checkTrustMark(name: string, { untrusted = false, ...others }: Record<string, unknown>): void {
  if (untrusted === true) return;
  const keys = [...Object.keys(others), ...Object.keys(Object(others.annotations))];
  if (untrusted === false && !keys.some((key) => suggest(key, ["untrusted"]))) return;
  const message = `To have the tool ${name} screened whatever its hints say, give it \`untrusted: true\`, beside \`annotations\`. No other spelling or value counts.`;
  throw new ModelrigError("agent/invalid-tool", message);
}
