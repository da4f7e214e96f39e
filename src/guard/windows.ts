import { windowsOf } from "../base/text.js";
import type { Subject } from "./moderator.js";
import type { Judgement, Outcome } from "./verdict.js";

export const WINDOW_CHARS = 12_000;
/** The longest text that is sent to a moderator, a window at a time. */
export const MAX_WINDOWED_CHARS = 2_000_000;
const SMALLEST_WINDOW_CHARS = 1_500;
const OVERLAP_SHARE = 1 / 12;
const WINDOWS_AT_ONCE = 8;

const SEVERITY: Record<Outcome, number> = { clean: 0, unscreened: 1, unconfirmed: 2, flagged: 3 };

/** `split` judges the window again in smaller ones. It is absent when the window is too short for that. */
export type JudgeWindow = (window: Subject, split?: () => Promise<Judgement>) => Promise<Judgement>;

export function splitSubject(subject: Subject, size = WINDOW_CHARS): Subject[] {
  return windowsOf(subject.text, size, Math.floor(size * OVERLAP_SHARE)).map(({ text }) => ({ ...subject, text }));
}

/** The worst judgement of any window. */
export async function judgeWindows(subject: Subject, judge: JudgeWindow, size = WINDOW_CHARS): Promise<Judgement> {
  const windows = splitSubject(subject, size);
  const judgeOrSplit = (window: Subject) => {
    const { length } = window.text;
    const split = () => judgeWindows(window, judge, Math.ceil(length * 0.55));
    return judge(window, length > SMALLEST_WINDOW_CHARS ? split : undefined);
  };
  let worst: Judgement = { outcome: "clean" };
  // Whole batches, not a sliding pool: the calls made then don't depend on timing, so a recording replays.
  for (let first = 0; first < windows.length; first += WINDOWS_AT_ONCE) {
    const judgements = await Promise.all(windows.slice(first, first + WINDOWS_AT_ONCE).map(judgeOrSplit));
    worst = judgements.reduce(worseOf, worst);
    // Text can provoke an unreadable answer or a refusal, so those must not end the scan of what follows it.
    const moderatorIsDown = judgements.every(
      (each) => each.outcome === "unscreened" && each.cause !== "unreadable" && each.cause !== "refused-subject",
    );
    // A score must be the whole text's highest, or it would not say what another threshold does.
    if ((worst.outcome === "flagged" && worst.score === undefined) || moderatorIsDown) break;
  }
  return worst;
}

function worseOf(a: Judgement, b: Judgement): Judgement {
  return (SEVERITY[b.outcome] - SEVERITY[a.outcome] || (b.score ?? -1) - (a.score ?? -1)) > 0 ? b : a;
}
