// The library's `detect`. Checking options loads a validator, which the hook's start has no time for.
import { checkOptions, FLAG, LIST, oneOf, SIGNAL } from "../base/check-options.js";
import { DEFAULT_TIERS } from "../base/screen-policy.js";
import type { Finding } from "./detector.js";
import { type DetectOptions, runDetectors } from "./run-detectors.js";

const RULES = {
  detectors: LIST,
  source: oneOf(...Object.keys(DEFAULT_TIERS)),
  except: LIST,
  includeBest: FLAG,
  signal: SIGNAL,
};

/** Every finding of these detectors, in order of position. A large text is scanned in another thread. */
export async function detect(text: string, options: DetectOptions = {}): Promise<Finding[]> {
  checkOptions("detect", options, RULES);
  return runDetectors(text, options);
}
