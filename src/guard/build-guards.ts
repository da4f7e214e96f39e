import { type Clock, systemClock } from "../base/clock.js";
import { createNonce, digest } from "../base/digest.js";
import { ModelrigError } from "../base/errors.js";
import { type Log, stderrLog } from "../base/log.js";
import { parseModerator } from "../base/moderator-name.js";
import {
  type ActionsConfig,
  type Env,
  type GuardConfig,
  holdsIdentifiers,
  type RigConfig,
} from "../base/rig-config.js";
import { PHI_PACK } from "../detect/catalog.js";
import { createModels } from "../models/create-models.js";
import type { Model, ModelSource } from "../models/model.js";
import { type EarlierMessage, isEarlierMessage } from "../models/model.js";
import { endpointSettings } from "../models/resolve-endpoint.js";
import { BUILTIN, builtinModerator, withBuiltin } from "./builtin-moderator.js";
import { customModerator, functionGuard, type GuardFunction, moduleGuard, serviceGuard } from "./custom-moderator.js";
import { catalogModerator, onnxModerator } from "./detector-moderator.js";
import { DEFAULT_WAIT_MS, type Guard, type GuardName, withPolicy } from "./guard.js";
import { withMemory } from "./memory.js";
import { modelModerator } from "./model-moderator.js";
import { moderationGuard } from "./moderation.js";
import type { Moderator } from "./moderator.js";
import { withoutAllowed } from "./passages.js";
import { type ResultText, resultText } from "./result-text.js";
import { type Check, conclude, runCheck } from "./run-check.js";
import { TRIPWIRE } from "./tripwire.js";
import type { Category, Verdict } from "./verdict.js";

/** The guards' keys of `rig.yaml`, and what the guards run on. */
export interface GuardsOptions
  extends Pick<RigConfig, "tripwire" | "moderation" | "actions" | "classification" | "mask" | "providers"> {
  /** A name that `rig.yaml` takes, a function, a model of your own, or what `findModerator` gave. Default: `builtin`. */
  moderator?: string | GuardFunction | Model | Moderator;
  models?: ModelSource;
  clock?: Clock;
  log?: Log;
  env?: Env;
  /** The project in which `keep` puts stopped text. Nothing is kept without one, or in a phi project. */
  keepIn?: { stateDir: string; holdsPhi?: boolean };
  /** Guards with the same word here judge an identical result once between them. `false` judges it every time. */
  memory?: string | false;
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
  /** The PII detectors that mask what the agent's model is sent. Absent unless the project is classified `phi` or `pii`. */
  agentMask?: readonly string[];
  /** The tripwire's settings as they apply to `builtin`, which judges what a tool's server says for itself. */
  forBuiltin: GuardConfig;
  about: Record<GuardName, { enabled: boolean; mode: "detect" | "enforce"; waitMs: number; categories: Category[] }>;
  /** The result itself or, past the size limit, its beginning as text. Check and deliver what this returns. */
  fit<Result>(result: Result): Result | string;
  checkToolResult(result: unknown, options?: CheckOptions & { tool?: string }): Promise<Verdict>;
  checkMessage(text: string, options?: CheckOptions & { history?: readonly EarlierMessage[] }): Promise<Verdict>;
}

const CUT_NOTICE = "\n[The rest of this result was cut: it is over the size limit.]";

export function buildGuards(options: GuardsOptions = {}): Guards {
  const { clock = systemClock, log = stderrLog, env = process.env } = options;
  const moderator = findModerator(options);
  const helped = withBuiltin(moderator);
  const { memory = memoryScope(options), keepIn } = options;
  const remembering = memory === false || moderator.inProcess ? helped : withMemory(helped, memory);
  const tripwire = arm(TRIPWIRE, remembering, options.tripwire, readSwitch(env.TRIPWIRE_ENABLED));
  const moderation = arm(moderationGuard(options.moderation?.scope), helped, options.moderation);

  function arm(plain: Guard, moderator: Moderator, config: GuardConfig = {}, enabled = config.enabled ?? true) {
    const { wait_ms: waitMs = DEFAULT_WAIT_MS, mode = "enforce" } = config;
    const guard = withPolicy(plain, config.policy);
    const allow = new Set(config.allow);
    const keeper = (text: string, tool: string | undefined): Check["keep"] => {
      if (!config.keep || !keepIn || keepIn.holdsPhi) return undefined;
      const about = { time: new Date(clock.now()).toISOString(), guard: guard.name, moderator: moderator.id, tool };
      return (judgement) =>
        import("./kept-texts.js")
          .then(({ keepText }) => keepText(keepIn.stateDir, about, text, judgement))
          // A full disk must not undo the verdict.
          .catch(({ code }) => void log({ level: "warn", code: "store-keep-failed", cause: code }));
    };
    const check = (
      read: () => ResultText | undefined,
      { history = [], signal, agentId, tool }: CheckOptions & { tool?: string; history?: readonly EarlierMessage[] },
    ) => {
      const content = enabled ? read() : undefined;
      const unscannedParts = content?.unscannedParts ?? 0;
      const [about, keep] = [{ tool, agentId }, content && keeper(content.text, tool)];
      const setup = { guard, config, moderator, waitMs, clock, log, signal, about, keep, unscannedParts };
      if (!enabled) return conclude(setup, { outcome: "unscreened", cause: "disabled" });
      if (!content || content.text.length > moderator.maxChars) {
        return conclude(setup, { outcome: "unscreened", cause: "too-large" });
      }
      const text = withoutAllowed(content.text, allow);
      const isEmpty = text === content.text ? text === "" : /^[\s.!?。！？"<>]*$/.test(text);
      return isEmpty ? conclude(setup, { outcome: "clean" }) : runCheck(setup, { text, history, tool });
    };
    return { check, about: { enabled, mode, waitMs, categories: moderator.categories(guard) } };
  }

  const { except, allow, threshold } = options.tripwire ?? {};
  const { enabled, mode } = tripwire.about;
  return {
    moderator: moderator.id,
    // Another moderator's threshold is on another scale.
    forBuiltin: { enabled, mode, except, allow, threshold: moderator.id === BUILTIN ? threshold : undefined },
    armsCooldown: moderator.armsCooldown ?? true,
    actions: options.actions ?? {},
    ...(holdsIdentifiers(options.classification) && { agentMask: options.mask?.detectors ?? [PHI_PACK] }),
    about: { tripwire: tripwire.about, moderation: moderation.about },
    fit(result) {
      if (!enabled || mode === "detect") return result;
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

/** The moderator that `options.moderator` names. Nothing is loaded or sent until its first check. */
export function findModerator(options: GuardsOptions): Moderator {
  const { moderator = BUILTIN, models, providers, env = process.env, mask } = options;
  const custom = (guard: Model) => customModerator(models?.adopt?.(guard) ?? guard, mask?.detectors);
  if (typeof moderator === "function") return custom(functionGuard(moderator));
  if (typeof moderator !== "string") {
    return "judge" in moderator ? moderator : modelModerator(moderator, mask?.detectors);
  }
  const { kind, target } = parseModerator(moderator);
  switch (kind) {
    case "builtin":
      return builtinModerator;
    case "detector":
      return catalogModerator(moderator, [target]);
    case "onnx":
      return onnxModerator(moderator, target);
    case "module":
      return custom(moduleGuard(target));
    case "service":
      return custom(serviceGuard(target, env));
    case "model":
      return modelModerator((models ?? createModels({ providers, env }))(target), mask?.detectors);
  }
}

/** Guards that name the same moderator share verdicts. Nothing says whether two injected ones judge alike. */
function memoryScope({ moderator, models, providers = {}, mask, env = process.env }: GuardsOptions): string {
  if (typeof moderator !== "string" || models) return createNonce();
  return digest([moderator, process.cwd(), providers, endpointSettings(providers, env), mask]);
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
