import { type Clock, sleep } from "../base/clock.js";
import { silentLog } from "../base/log.js";
import type { RigConfig } from "../base/rig-config.js";
import { NO_USAGE } from "../base/usage.js";
import { buildGuards, type Guards } from "../guard/build-guards.js";
import { BUILTIN } from "../guard/builtin-moderator.js";
import { finalVerdict, type Verdict } from "../guard/verdict.js";
import type { Model, ModelSource } from "../models/model.js";
import { ModelError } from "../models/model-error.js";
import type { VirtualClock } from "./virtual-clock.js";

export const FAILING_STAGES = ["stage1", "stage2"] as const;

/** What is done to the moderator on purpose. */
export interface Impairment {
  /** Added to stage 1. */
  delay_ms?: number;
  fails?: (typeof FAILING_STAGES)[number];
}

export type GuardSettings = Pick<RigConfig, "tripwire" | "moderation" | "mask"> & { moderator: string };

const QUIET = { log: silentLog, env: {} };

export function noGuards(): Guards {
  return buildGuards({ ...QUIET, tripwire: { enabled: false }, moderation: { enabled: false } });
}

/** The configured guards, with their moderator slowed or broken as asked. */
export function simulatedGuards(
  settings: GuardSettings,
  impairment: Impairment,
  models: ModelSource,
  clock: Clock | VirtualClock,
): Guards {
  const on = (model: Model, mask?: GuardSettings["mask"]) =>
    buildGuards({ ...settings, ...QUIET, mask, clock, moderator: impaired(model, impairment, clock) });
  if (settings.moderator !== BUILTIN) return on(models(settings.moderator), settings.mask);

  const builtin = buildGuards({ ...settings, ...QUIET, clock });
  async function check(ask: (guards: Guards) => Promise<Verdict>): Promise<Verdict> {
    const asked = "hold" in clock ? clock.hold(ask(builtin)) : ask(builtin);
    if (!impairment.delay_ms && !impairment.fails) return asked;
    // The detectors make no call that could be slow or fail, so a stand-in gives their verdict to the real engine.
    return ask(on(standIn((await finalVerdict(asked)).allowed)));
  }
  return {
    ...builtin,
    checkToolResult: (result, options) => check((guards) => guards.checkToolResult(result, options)),
    checkMessage: (text, options) => check((guards) => guards.checkMessage(text, options)),
  };
}

function impaired(model: Model, { delay_ms, fails }: Impairment, clock: Clock): Model {
  return {
    ...model,
    async complete(request, signal) {
      const stage = request.outputSchema ? "stage2" : "stage1";
      if (delay_ms && stage === "stage1") await sleep(clock, delay_ms, signal);
      if (stage === fails) throw new ModelError("server", `${model.id} was made to fail.`);
      return model.complete(request, signal);
    },
  };
}

function standIn(allowed: boolean): Model {
  // The tripwire reads the first field, and moderation the second.
  const confirmation = JSON.stringify({ injection: true, verdict: "injection" });
  return {
    id: BUILTIN,
    untrustedBlock: "user_json",
    async complete({ outputSchema }) {
      const text = outputSchema ? confirmation : allowed ? "no" : "yes";
      return { text, toolCalls: [], stop: "end", usage: NO_USAGE, latencyMs: 0 };
    },
  };
}
