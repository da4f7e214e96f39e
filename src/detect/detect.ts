import { checkOptions, LIST, oneOf } from "../base/check-options.js";
import { groupBy } from "../base/collections.js";
import { DEFAULT_TIERS, type Source } from "../base/screen-policy.js";
import { type CatalogEntry, resolveDetectors } from "./catalog.js";
import { checkText, type Finding } from "./detector.js";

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
  for (const entries of groupBy(resolveDetectors(detectors), ({ id, pass }) => pass ?? id).values()) {
    const [{ id, pass, load }] = entries as [CatalogEntry];
    const idByType = pass ? new Map(entries.map((entry) => [entry.id.replace(/@.*/, ""), entry.id])) : undefined;
    const types = idByType && new Set(idByType.keys());
    for (const span of await (await load()).scan(text, { source, except, types })) {
      const detector = idByType ? idByType.get(span.type) : id;
      if (detector) findings.push({ detector, ...span });
    }
  }
  return findings.sort((a, b) => a.start - b.start || b.end - a.end);
}
