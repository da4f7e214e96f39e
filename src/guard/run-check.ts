import type { Clock } from "../base/clock.js";
import type { Log, LogEntry } from "../base/log.js";
import type { GuardConfig } from "../base/rig-config.js";
import { addUsage, NO_USAGE } from "../base/usage.js";
import type { Guard } from "./guard.js";
import type { Checking, Moderator, Subject } from "./moderator.js";
import { withPassages } from "./passages.js";
import type { Judgement, Verdict } from "./verdict.js";

const UNREAD = { outcome: "unscreened", cause: "binary" } as const;

export interface Check {
  guard: Guard;
  config: GuardConfig;
  moderator: Moderator;
  unscannedParts: number;
  waitMs: number;
  /** A virtual clock has `hold`, which stops it while real work is done. */
  clock: Clock & { hold?<Result>(work: Promise<Result>): Promise<Result> };
  log: Log;
  /** Names for the log. */
  about: Pick<LogEntry, "tool" | "agentId">;
  signal?: AbortSignal;
  /** Keeps text that the guard stops for a person's review, and gives the id that finds it. */
  keep?(judgement: Judgement): Promise<string | undefined>;
}

/** Resolves with the verdict, or after `waitMs`, unless the text is suspect, with a pending one while the calls run on. */
export function runCheck(check: Check, subject: Subject): Promise<Verdict> {
  const { guard, config, moderator, waitMs, clock, signal } = check;
  signal?.throwIfAborted();
  const startedAt = clock.now();
  let usage = NO_USAGE;
  let stage1Ms = 0;
  let isSuspect = false;
  let isJudged = false;
  let replayed = false;
  const checking: Checking = {
    guard,
    config,
    clock,
    signal,
    onReply(replyUsage, wasReplayed) {
      usage = addUsage(usage, replyUsage);
      replayed ||= wasReplayed;
    },
    onStage1(flagged) {
      if (isSuspect) return;
      stage1Ms = clock.now() - startedAt;
      isSuspect = flagged;
    },
  };

  return new Promise((resolve, reject) => {
    async function passOnUnjudged(): Promise<void> {
      // Work in this process is slow only on a large text, and an attacker chooses the size.
      if (moderator.inProcess || isSuspect) return;
      const asking = moderator.suspects?.(subject, checking);
      const isDoubted = asking && (await (clock.hold?.(asking) ?? asking));
      // Suspect text is never released on a timer, and the moderator may have spoken in the meantime.
      if (isDoubted || isSuspect || isJudged) return;
      resolve({ late: settled, ...conclude(check, { outcome: "unscreened", cause: "pending" }) });
    }
    const cancelWait = clock.after(waitMs, () => passOnUnjudged().catch(reject));

    const settled: Promise<Verdict> = moderator
      .judge(subject, checking)
      .finally(() => {
        isJudged = true;
        cancelWait();
      })
      .then(async (judged) => {
        const timing = replayed ? null : { stage1Ms, totalMs: clock.now() - startedAt };
        const judgement = withPassages(judged, subject.text);
        const reviewId = check.keep && !passes(guard, judgement) ? await check.keep(judgement) : undefined;
        return conclude(check, judgement, { usage, timing, ...(reviewId && { reviewId }) });
      });
    settled.then(resolve, reject);
  });
}

/** Applies the guard's failure directions to a judgement, and logs it. */
export function conclude(
  check: Check,
  judged: Judgement,
  facts: Pick<Verdict, "usage" | "timing" | "reviewId"> = { usage: NO_USAGE, timing: null },
): Verdict {
  const { guard, config, moderator, unscannedParts, log, about } = check;
  // A part that nobody read may say anything, so the text beside it cannot clear the whole.
  const judgement: Judgement = judged.outcome === "clean" && unscannedParts > 0 ? UNREAD : judged;
  const isStopped = !passes(guard, judgement);
  const allowed = !isStopped || config.mode === "detect";
  const cause = "cause" in judgement ? judgement.cause : undefined;
  const category = "category" in judgement ? judgement.category : undefined;
  const report = (event: keyof Guard["logs"]) =>
    log({
      level: guard.logs[event].level,
      code: guard.logs[event].code,
      cause,
      category,
      model: moderator.id,
      reviewId: facts.reviewId,
      ...about,
    });

  if (judgement.outcome === "unconfirmed") report("unconfirmed");
  if (isStopped) report(allowed ? "detected" : "stop");
  else if (cause === "pending") report("late");
  else if (judgement.outcome === "unscreened" && cause !== "disabled") report("failOpen");
  // The spread goes last: on Node 20, adding keys after one makes a new hidden class for every object.
  return { allowed, unscannedParts, ...facts, ...judgement };
}

function passes({ onFailure }: Guard, judgement: Judgement): boolean {
  switch (judgement.outcome) {
    case "clean":
      return true;
    case "flagged":
      return false;
    case "unconfirmed":
      return onFailure.stage2 === "pass";
    case "unscreened":
      // An attacker chooses the size, so size must not be a way past the guard.
      return judgement.cause !== "too-large" && (judgement.cause === "disabled" || onFailure.stage1 === "pass");
  }
}
