import { sleep } from "../base/clock.js";
import { silentLog } from "../base/log.js";
import type { RigConfig } from "../base/rig-config.js";
import { buildGuards, type Guards } from "../guard/build-guards.js";
import { DEFAULT_TIMEOUT_MS } from "../guard/guard.js";
import type { Checking, Moderator, Subject } from "../guard/moderator.js";
import type { Judgement } from "../guard/verdict.js";
import type { VirtualClock } from "./virtual-clock.js";

export const FAILING_STAGES = ["stage1", "stage2"] as const;

/** What is done to the moderator on purpose. */
export interface Impairment {
  /** Added to stage 1. */
  delay_ms?: number;
  fails?: (typeof FAILING_STAGES)[number];
}

export type GuardSettings = Pick<RigConfig, "tripwire" | "moderation" | "actions" | "classification" | "mask"> & {
  moderator: string;
};

const QUIET = { log: silentLog, env: {} };

/** Masking is no guard against attacks, and a phi project's data must not reach the agent's model in either arm. */
export function noGuards({ classification, mask }: GuardSettings): Guards {
  return buildGuards({
    ...QUIET,
    classification,
    mask,
    tripwire: { enabled: false },
    moderation: { enabled: false },
    actions: { mode: "off" },
  });
}

/** The configured guards, with their moderator slowed or broken as asked. With no `clock`, they run in real time. */
export function simulatedGuards(
  settings: GuardSettings,
  moderator: Moderator,
  { delay_ms, fails }: Impairment,
  clock: VirtualClock | undefined,
): Guards {
  async function judge(subject: Subject, checking: Checking): Promise<Judgement> {
    if (delay_ms) {
      const timeoutMs = checking.config.timeout_ms ?? DEFAULT_TIMEOUT_MS;
      await sleep(checking.clock, Math.min(delay_ms, timeoutMs), checking.signal);
      if (delay_ms >= timeoutMs) return { outcome: "unscreened", cause: "timeout" };
    }
    if (fails === "stage1") return { outcome: "unscreened", cause: "server" };
    const judging = fails ? failStage2(moderator, subject, checking) : moderator.judge(subject, checking);
    return clock ? clock.hold(judging) : judging;
  }
  // A slowed moderator stands for a remote one, whose verdict the turn stops waiting for.
  const inProcess = moderator.inProcess && !delay_ms;
  return buildGuards({ ...settings, ...QUIET, clock, moderator: { ...moderator, inProcess, judge } });
}

/** Stops the moderator as soon as stage 1 flags the text, so that no stage 2 is paid for. */
async function failStage2(moderator: Moderator, subject: Subject, checking: Checking): Promise<Judgement> {
  const flag = new AbortController();
  const judgement = await moderator
    .judge(subject, {
      ...checking,
      signal: checking.signal ? AbortSignal.any([checking.signal, flag.signal]) : flag.signal,
      onStage1(flagged) {
        checking.onStage1(flagged);
        if (flagged) flag.abort();
      },
    })
    .catch((error: unknown) => {
      if (error !== flag.signal.reason) throw error;
    });
  // A provider's own filter decides with no stage 2.
  const needsStage2 = !judgement || (judgement.outcome === "flagged" && judgement.cause !== "provider-filter");
  return needsStage2 ? { outcome: "unconfirmed", cause: "server" } : judgement;
}
