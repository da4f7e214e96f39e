import { TRAINING_SOURCES } from "../detect/classifier/training-sources.js";
import { detect } from "../detect/detect.js";
import { DEFAULT_THRESHOLD } from "../detect/detector.js";
import type { Moderator } from "./moderator.js";
import { MAX_EVIDENCE_CHARS } from "./stages.js";

/** The embedded detectors. They need no key, and know only injection. */
export const builtinModerator: Moderator = {
  id: "builtin",
  maxChars: 16_000_000,
  inProcess: true,
  armsCooldown: false,
  trainedOn: TRAINING_SOURCES,
  categories: () => ["injection"],
  async judge({ text }, { guard, config, signal, onStage1 }) {
    const findings = await detect(text, { source: guard.source, except: config.except, signal });
    const finding = findings.find(({ confidence }) => confidence >= DEFAULT_THRESHOLD);
    onStage1(finding !== undefined);
    if (!finding) return { outcome: "clean" };
    const { start, end, detector, type, rule } = finding;
    const excerpt = text.slice(start, Math.min(end, start + MAX_EVIDENCE_CHARS));
    const reason = `${detector} found ${type}${rule ? ` (rule ${rule})` : ""}`;
    return { outcome: "flagged", category: "injection", evidence: { excerpt, reason } };
  },
};

export const BUILTIN = builtinModerator.id;
