import { BUILTIN_DETECTORS } from "../detect/run-detectors.js";
import { catalogModerator } from "./detector-moderator.js";
import type { Checking, Moderator, Subject } from "./moderator.js";

export const BUILTIN = "builtin";

/** The embedded detectors. They need no key. */
export const builtinModerator = catalogModerator(BUILTIN, BUILTIN_DETECTORS);

/** With `cascade: true`, a result that `builtin` scores under this is cleared. The `cascade` benchmark measures it. */
export const CASCADE_LEVEL = 0.03;

/**
 * Has `builtin` help a moderator outside this process. In a cascade it first clears plainly harmless text.
 * It also judges what the moderator could not: in time, at all, or for masking. There it can flag, but never clear.
 */
export function withBuiltin(moderator: Moderator, builtin = builtinModerator): Moderator {
  if (moderator.inProcess || moderator.id === BUILTIN) return moderator;
  // The guard's threshold is on the other moderator's scale.
  const askBuiltin = (subject: Subject, checking: Checking) =>
    builtin.judge(subject, { ...checking, config: { except: checking.config.except }, onStage1() {} });

  return {
    ...moderator,
    suspects: async (subject, checking) => (await askBuiltin(subject, checking)).outcome === "flagged",
    async judge(subject, checking) {
      const { cascade } = checking.config;
      const first = cascade ? await askBuiltin(subject, checking) : undefined;
      if (first?.outcome === "clean" && (first.score ?? 1) < (cascade === true ? CASCADE_LEVEL : Number(cascade))) {
        checking.onStage1(false);
        return { outcome: "clean", by: "cascade" };
      }
      // An order can be spelt inside a URL. The moderator then reads `[URL]`, and the agent reads the order.
      let wasMasked = false;
      const onMasked = () => {
        wasMasked = true;
      };
      const judgement = await moderator.judge(subject, { ...checking, onMasked });
      if (judgement.outcome === "flagged" || (judgement.outcome !== "unscreened" && !wasMasked)) return judgement;
      // The moderator is no longer waited for, and work in this process is never cut short by the timer.
      checking.onStage1(true);
      const second = first ?? (await askBuiltin(subject, checking));
      if (second.outcome !== "flagged") return judgement;
      const { category, evidence, passages } = second;
      const flag = { outcome: "flagged", category, evidence, passages } as const;
      if (judgement.outcome === "clean") return { ...flag, by: "unmasked" };
      return { ...flag, cause: judgement.cause, by: "fallback" };
    },
  };
}
