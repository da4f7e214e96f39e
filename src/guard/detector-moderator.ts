// Moderators that run detectors in this process: `builtin`, `detector:ID` and `onnx:FOLDER`.
import { resolve } from "node:path";
import { ModelrigError } from "../base/errors.js";
import { resolveDetectors } from "../detect/catalog.js";
import { TRAINING_SOURCES } from "../detect/classifier/training.js";
import { DEFAULT_THRESHOLD, type Finding, type ScanContext } from "../detect/detector.js";
import { BUILTIN_DETECTORS, runDetectors } from "../detect/run-detectors.js";
import { isFolder } from "../files/find-files.js";
import type { Moderator } from "./moderator.js";
import { MAX_EVIDENCE_CHARS } from "./stages.js";

export type Scan = (text: string, context: ScanContext & { signal?: AbortSignal }) => Promise<Finding[]>;

const MAX_CHARS = 16_000_000;
/** An encoder in WebAssembly reads a few thousand characters a second. */
const MAX_ENCODER_CHARS = 200_000;
const MAX_PASSAGES = 20;

/** A text's score is its highest finding's confidence. Detectors know only injection. */
export function detectorModerator(id: string, scan: Scan, maxChars = MAX_CHARS): Moderator {
  return {
    id,
    maxChars,
    inProcess: true,
    categories: () => ["injection"],
    async judge({ text }, { guard, config, signal, onStage1 }) {
      const { except, threshold = DEFAULT_THRESHOLD } = config;
      const findings = await scan(text, { source: guard.source, except, includeBest: true, signal });
      const strongest = findings.toSorted((a, b) => b.confidence - a.confidence).slice(0, MAX_PASSAGES);
      const score = strongest[0]?.confidence ?? 0;
      const flagged = strongest.filter(({ confidence }) => confidence >= threshold);
      const passages = (flagged.length > 0 ? flagged : strongest.slice(0, 1)).map((each) => ({
        start: each.start,
        end: each.end,
        rule: each.rule ?? each.detector,
        score: each.confidence,
      }));
      const first = findings.find(({ confidence }) => confidence >= threshold);
      onStage1(first !== undefined);
      if (!first) return { outcome: "clean", score, passages };
      const { start, end, detector, type, rule } = first;
      const excerpt = text.slice(start, Math.min(end, start + MAX_EVIDENCE_CHARS));
      const reason = `${detector} found ${type}${rule ? ` (rule ${rule})` : ""}`;
      return { outcome: "flagged", category: "injection", evidence: { excerpt, reason }, score, passages };
    },
  };
}

/** Detectors of the catalog, as one moderator. */
export function catalogModerator(id: string, detectors: readonly string[]): Moderator {
  const entries = resolveDetectors(detectors);
  if (entries.some(({ kind }) => kind !== "injection")) {
    throw new ModelrigError("guard/wrong-detector", `${id} finds identifiers. A moderator must find injections.`);
  }
  const isEmbedded = detectors.every((each) => BUILTIN_DETECTORS.includes(each));
  const scan: Scan = (text, context) => runDetectors(text, { detectors, ...context });
  if (!isEmbedded) return detectorModerator(id, scan, MAX_ENCODER_CHARS);
  return { ...detectorModerator(id, scan), armsCooldown: false, trainedOn: TRAINING_SOURCES };
}

/** A Hugging Face text classifier that was exported to ONNX. It is loaded at the first check. */
export function onnxModerator(id: string, folder: string): Moderator {
  const path = resolve(folder);
  if (!isFolder(path)) throw new ModelrigError("guard/no-model", `There is no folder ${folder} with an ONNX model.`);
  const scan: Scan = async (text, context) => {
    const classifier = await (await import("../detect/classifier/onnx-classifier.js")).loadOnnxClassifier(path);
    return (await classifier.scan(text, context)).map((span) => ({ detector: id, ...span }));
  };
  return detectorModerator(id, scan, MAX_ENCODER_CHARS);
}
