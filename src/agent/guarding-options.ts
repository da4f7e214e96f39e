import { CLOCK, FLAG, FUNCTION, OBJECT, type Rule, TEXT, withMethods } from "../base/check-options.js";
import type { Guards } from "../guard/build-guards.js";
import { refuseUnmaskedModel } from "../guard/unmasked-model.js";
import type { Approve } from "../session/question.js";
import type { ToolAnnotations } from "../session/tool-traits.js";
import { createGuards } from "./create-guards.js";
import type { Audience } from "./trip-notifier.js";

/** What `runAgent`, `guardTools` and the frameworks' adapters all take. */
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

/** What `guardTools` and the adapters take besides, since their loop is someone else's. */
export interface OtherLoopOptions extends GuardingOptions {
  /** By tool name. A tool with no hints is screened, and counts as one that writes. */
  annotations?: Record<string, ToolAnnotations>;
  /** In a project classified `phi` or `pii`: says that the loop's model may be sent identifiers, which are not masked. */
  sendsIdentifiers?: boolean;
}

export const OTHER_LOOP_RULES = {
  annotations: OBJECT,
  sendsIdentifiers: FLAG,
  ...GUARDING_RULES,
} satisfies Record<keyof OtherLoopOptions, Rule>;

export function guardsForOtherLoop(owner: string, options: OtherLoopOptions): Guards {
  const { clock, log, sendsIdentifiers, guards = createGuards({ clock, log }) } = options;
  refuseUnmaskedModel(owner, "library", { isClassified: guards.agentMask !== undefined, sendsIdentifiers });
  return guards;
}
