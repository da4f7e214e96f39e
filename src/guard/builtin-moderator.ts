import { detect } from "../detect/detect.js";
import { DEFAULT_THRESHOLD } from "../detect/detector.js";
import type { Moderator } from "./moderator.js";
import { MAX_EVIDENCE_CHARS } from "./stages.js";

export const BUILTIN = "builtin";

/** The embedded detectors. They need no key, and know only injection. */
export function builtinModerator(except: readonly string[] | undefined): Moderator {
  return {
    id: BUILTIN,
    maxChars: 16_000_000,
    categories: () => ["injection"],
    async judge(guard, { text }, progress) {
      const findings = await detect(text, { source: guard.source, except });
      const finding = findings.find(({ confidence }) => confidence >= DEFAULT_THRESHOLD);
      progress.onStage1(finding !== undefined);
      if (!finding) return { outcome: "clean" };
      const { start, end, detector, type, rule } = finding;
      const excerpt = text.slice(start, Math.min(end, start + MAX_EVIDENCE_CHARS));
      const reason = `${detector} found ${type}${rule ? ` (rule ${rule})` : ""}`;
      return { outcome: "flagged", category: "injection", evidence: { excerpt, reason } };
    },
  };
}
