import { checkOptions, LIST, oneOf } from "../base/check-options.js";
import { DEFAULT_TIERS, type Source } from "../base/screen-policy.js";
import { resolveDetectors } from "./catalog.js";
import type { Finding } from "./detector.js";
import { checkText } from "./detector.js";

export interface DetectOptions {
  /** Detector and pack ids. Default: the embedded injection detectors. */
  detectors?: readonly string[];
  /** Where the text came from. Default: `tool_result`. */
  source?: Source;
  /** Ids of pattern rules to skip. */
  except?: readonly string[];
}

export const BUILTIN_DETECTORS: readonly string[] = ["patterns@v1", "classifier:builtin@v1"];

const RULES = { detectors: LIST, source: oneOf(...Object.keys(DEFAULT_TIERS)), except: LIST };

/** Every finding of these detectors, in order of position. */
export async function detect(text: string, options: DetectOptions = {}): Promise<Finding[]> {
  checkOptions("detect", options, RULES);
  const { detectors = BUILTIN_DETECTORS, source = "tool_result", except } = options;
  checkText(text);
  const findings: Finding[] = [];
  for (const entry of resolveDetectors(detectors)) {
    const detector = await entry.load();
    for (const span of await detector.scan(text, { source, except })) findings.push({ detector: detector.id, ...span });
  }
  return findings.sort((a, b) => a.start - b.start || b.end - a.end);
}
