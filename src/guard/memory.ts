import { untilAborted } from "../base/clock.js";
import { cached } from "../base/collections.js";
import { digest } from "../base/digest.js";
import { RecentMap } from "../base/recent-map.js";
import { NO_USAGE } from "../base/usage.js";
import type { Guard } from "./guard.js";
import type { Checking, Moderator, Subject } from "./moderator.js";
import type { Judgement } from "./verdict.js";

const MAX_REMEMBERED = 10_000;

interface Remembered {
  /** Resolves if stage 1 flags the text, so that a check that joined late doesn't release it on its timer. */
  suspected: Promise<void>;
  /** `undefined` when the moderator gave no verdict of its own. It never rejects. */
  judgement: Promise<Judgement | undefined>;
}

/** By digest, so no text is held but the evidence of a flag. */
const memory = new RecentMap<string, Remembered>(MAX_REMEMBERED);
/** A policy is often longer than the text that is judged under it. */
const policyDigests = new WeakMap<Guard, string>();

/**
 * Judges identical text once in this process, also while the first check is still running. A failure is never
 * remembered. `scope` must differ between any two moderators that could judge differently.
 */
export function withMemory(moderator: Moderator, scope: string): Moderator {
  function judgeFirst(key: string, subject: Subject, checking: Checking): Promise<Judgement> {
    let suspect: () => void;
    const suspected = new Promise<void>((resolve) => {
      suspect = resolve;
    });
    const judging = moderator.judge(subject, {
      ...checking,
      onStage1(flagged) {
        if (flagged) suspect();
        checking.onStage1(flagged);
      },
    });
    const forget = () => void memory.delete(key);
    memory.set(key, { suspected, judgement: judging.then((each) => (isLasting(each) ? each : forget()), forget) });
    return judging;
  }

  return {
    ...moderator,
    async judge(subject, checking) {
      const { threshold, cascade, except } = checking.config;
      const key = digest([
        scope,
        cached(policyDigests, checking.guard, ({ policy }) => digest(policy)),
        threshold,
        cascade,
        except,
        subject.tool,
        digest(subject.text),
      ]);
      const known = memory.get(key);
      if (!known) return judgeFirst(key, subject, checking);
      known.suspected.then(() => checking.onStage1(true));
      const judgement = await untilAborted(known.judgement, checking.signal);
      if (!judgement) return moderator.judge(subject, checking);
      // Like a replayed reply, this says nothing about the moderator's speed.
      checking.onReply(NO_USAGE, true);
      return judgement;
    },
  };
}

function isLasting({ outcome, by }: Judgement): boolean {
  return (outcome === "clean" || outcome === "flagged") && by !== "fallback";
}
