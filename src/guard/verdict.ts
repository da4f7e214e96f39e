import type { Usage } from "../base/usage.js";
import type { TransientFault } from "../models/model-error.js";

/** `refused` is a provider's own refusal or content filter, which gives no finer reason. */
export type Category = "injection" | "abuse" | "off-platform" | "refused";

/**
 * Why a stage gave no answer. `truncated`: the model did not read all of the text.
 * `refused-subject`: the provider won't let its model read about the text's subject.
 */
export type Failure = TransientFault | "unreadable" | "truncated" | "refused-subject";

/** For people. It quotes screened text, so it never goes to the agent's model, a log or an event. */
export interface Evidence {
  excerpt: string;
  reason: string;
}

/** A place in the judged text, in UTF-16 offsets. `rule` is the pattern rule or the detector that found it. */
export interface Passage {
  start: number;
  end: number;
  rule?: string;
  score?: number;
}

/** No verdict. `pending`: the wait ran out, and `late` holds the verdict to come. */
type NoVerdict = Failure | "pending" | "disabled" | "too-large" | "binary";

export type Judgement = (
  | { outcome: "clean" }
  /** Any `cause` but `provider-filter` says why the fallback had to judge. */
  | { outcome: "flagged"; category: Category; cause?: "provider-filter" | NoVerdict; evidence?: Evidence }
  /** Stage 1 flagged the text, then stage 2 failed. */
  | { outcome: "unconfirmed"; cause: Failure }
  | { outcome: "unscreened"; cause: NoVerdict }
) & {
  /** From 0 to 1, where the moderator has one. */
  score?: number;
  /** What was flagged, strongest first; or, in clean text, what came closest. */
  passages?: Passage[];
  /** Present when `builtin` decided in the moderator's place. `unmasked`: it flagged text that the moderator saw masked. */
  by?: "cascade" | "fallback" | "unmasked";
};

export type Outcome = Judgement["outcome"];

export type Verdict = Judgement & {
  /** Whether the text may go on to the agent's model. */
  allowed: boolean;
  usage: Usage;
  /** Images, audio and other binary parts, which no guard reads. */
  unscannedParts: number;
  /** `null` when a reply was replayed or nothing was checked. */
  timing: { stage1Ms: number; totalMs: number } | null;
  /** With `keep: true`, finds this text in `modelrig review`. */
  reviewId?: string;
  /** Present only with the cause `pending`. Rejects on a configuration error or an abort. */
  late?: Promise<Verdict>;
};

/** The verdict that a check ends with, however late. */
export async function finalVerdict(check: Verdict | Promise<Verdict>): Promise<Verdict> {
  const verdict = await check;
  return verdict.late ?? verdict;
}
