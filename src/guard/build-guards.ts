import { type Clock, systemClock } from "../base/clock.js";
import { ModelrigError } from "../base/errors.js";
import { type Log, stderrLog } from "../base/log.js";
import type { ActionsConfig, Env, GuardConfig, RigConfig } from "../base/rig-config.js";
import { createModels } from "../models/create-models.js";
import type { Model, ModelSource } from "../models/model.js";
import { type EarlierMessage, isEarlierMessage } from "../models/model.js";
import { BUILTIN, builtinModerator } from "./builtin-moderator.js";
import { DEFAULT_WAIT_MS, type Guard, type GuardName } from "./guard.js";
import { modelModerator } from "./model-moderator.js";
import { moderationGuard } from "./moderation.js";
import type { Moderator } from "./moderator.js";
import { type ResultText, resultText } from "./result-text.js";
import { conclude, runCheck } from "./run-check.js";
import { TRIPWIRE } from "./tripwire.js";
import type { Category, Verdict } from "./verdict.js";

/** The guards' keys of `rig.yaml`, and what the guards run on. */
export interface GuardsOptions extends Pick<RigConfig, "tripwire" | "moderation" | "actions" | "mask" | "providers"> {
  /** `provider/model`, `builtin` (the default), a model of your own, or a moderator from `findModerator`. */
  moderator?: string | Model | Moderator;
  models?: ModelSource;
  clock?: Clock;
  log?: Log;
  env?: Env;
}

export interface CheckOptions {
  signal?: AbortSignal;
  /** For the log. */
  agentId?: string;
}

export interface Guards {
  /** The moderator's id. */
  moderator: string;
  /** Whether its blocks count toward a caller's cooldown. */
  armsCooldown: boolean;
  /** The action guard's settings, which a tool session applies. */
  actions: ActionsConfig;
  about: Record<GuardName, { enabled: boolean; waitMs: number; categories: Category[] }>;
  /** The result itself or, past the size limit, its beginning as text. Check and deliver what this returns. */
  fit<Result>(result: Result): Result | string;
  checkToolResult(result: unknown, options?: CheckOptions & { tool?: string }): Promise<Verdict>;
  checkMessage(text: string, options?: CheckOptions & { history?: readonly EarlierMessage[] }): Promise<Verdict>;
}

const CUT_NOTICE = "\n[The rest of this result was cut: it is over the size limit.]";

export function buildGuards(options: GuardsOptions = {}): Guards {
  const { clock = systemClock, log = stderrLog, env = process.env } = options;
  const moderator = findModerator(options);
  const tripwire = arm(TRIPWIRE, options.tripwire, readSwitch(env.TRIPWIRE_ENABLED));
  const moderation = arm(moderationGuard(options.moderation?.scope), options.moderation);

  function arm(guard: Guard, config: GuardConfig = {}, enabled = config.enabled ?? true) {
    const { wait_ms: waitMs = DEFAULT_WAIT_MS } = config;
    const check = (
      read: () => ResultText | undefined,
      { history = [], signal, agentId, tool }: CheckOptions & { tool?: string; history?: readonly EarlierMessage[] },
    ) => {
      const content = enabled ? read() : undefined;
      const unscannedParts = content?.unscannedParts ?? 0;
      const setup = { guard, config, moderator, waitMs, clock, log, signal, about: { tool, agentId }, unscannedParts };
      if (!enabled) return conclude(setup, { outcome: "unscreened", cause: "disabled" });
      if (!content || content.text.length > moderator.maxChars) {
        return conclude(setup, { outcome: "unscreened", cause: "too-large" });
      }
      if (content.text !== "") return runCheck(setup, { text: content.text, history });
      return conclude(setup, { outcome: "clean" });
    };
    return { check, about: { enabled, waitMs, categories: moderator.categories(guard) } };
  }

  return {
    moderator: moderator.id,
    armsCooldown: moderator.armsCooldown ?? true,
    actions: options.actions ?? {},
    about: { tripwire: tripwire.about, moderation: moderation.about },
    fit(result) {
      if (!tripwire.about.enabled) return result;
      const text = textUnlessTooDeep(result)?.text;
      const { maxChars } = moderator;
      if (text !== undefined && text.length <= maxChars) return result;
      // The cut may halve a character, which providers reject.
      return (text ?? "").slice(0, maxChars - CUT_NOTICE.length).replace(/[\ud800-\udbff]$/, "") + CUT_NOTICE;
    },
    checkToolResult: async (result, checkOptions = {}) => tripwire.check(() => textUnlessTooDeep(result), checkOptions),
    async checkMessage(text, checkOptions = {}) {
      if (typeof text !== "string") throw new TypeError("A message must be a string.");
      if (checkOptions.history?.every(isEarlierMessage) === false) {
        throw new TypeError('Each turn of `history` must be { role: "user" or "assistant", text }.');
      }
      return moderation.check(() => ({ text, unscannedParts: 0 }), checkOptions);
    },
  };
}

/** The moderator that `options.moderator` names. */
export function findModerator({ moderator = BUILTIN, models, providers, env, mask }: GuardsOptions): Moderator {
  if (moderator === BUILTIN) return builtinModerator;
  if (typeof moderator !== "string" && "judge" in moderator) return moderator;
  const model = typeof moderator === "string" ? (models ?? createModels({ providers, env }))(moderator) : moderator;
  return modelModerator(model, mask?.detectors);
}

function textUnlessTooDeep(result: unknown): ResultText | undefined {
  try {
    return resultText(result);
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

function readSwitch(value: string | undefined): boolean | undefined {
  if (!value) return undefined;
  if (/^(?:1|true|on|yes)$/i.test(value)) return true;
  if (/^(?:0|false|off|no)$/i.test(value)) return false;
  throw new ModelrigError("guard/bad-switch", "TRIPWIRE_ENABLED must be true or false.");
}
