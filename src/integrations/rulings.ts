import { digest } from "../base/digest.js";
import { RecentMap } from "../base/recent-map.js";
import { resultText } from "../guard/result-text.js";
import type { Category } from "../guard/verdict.js";
import type { Screened } from "../session/tool-session.js";

/** What became of one text in a history. */
export interface Ruling {
  status: Screened<unknown>["status"];
  /** Takes a result's place. */
  content?: string;
  /** Why a message is blocked. */
  category?: Category;
}

const MAX_REMEMBERED = 100_000;

/** Spares the moderator the texts that it has judged. It holds digests, and losing it costs only a second check. */
export class Rulings extends RecentMap<string, Ruling> {
  constructor() {
    super(MAX_REMEMBERED);
  }

  keep(key: string, ruling: Ruling): Ruling {
    this.set(key, ruling);
    return ruling;
  }

  noteResult(callId: string, result: unknown, status: Ruling["status"]): void {
    const key = ["clean", "unscreened", "unenforced"].includes(status) ? keyResult(callId, result) : undefined;
    if (key) this.set(key, { status });
  }
}

export function keyResult(callId: string, result: unknown): string | undefined {
  try {
    const { text, unscannedParts } = resultText(result);
    return digest(`${unscannedParts} ${digest(callId)} ${text}`);
  } catch {
    // The check says what is wrong with it.
    return undefined;
  }
}
