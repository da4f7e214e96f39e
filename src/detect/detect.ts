import { availableParallelism } from "node:os";
import { checkOptions, FLAG, LIST, oneOf, SIGNAL } from "../base/check-options.js";
import { groupBy } from "../base/collections.js";
import { DEFAULT_TIERS, type Source } from "../base/screen-policy.js";
import { threadPool } from "../base/threads.js";
import { type CatalogEntry, isShipped, resolveDetectors } from "./catalog.js";
import { checkText, type Finding, type ScanContext } from "./detector.js";

export interface DetectOptions {
  /** Detector and pack ids. Default: the embedded injection detectors. */
  detectors?: readonly string[];
  /** Where the text came from. Default: `tool_result`. */
  source?: Source;
  /** Ids of pattern rules to skip. */
  except?: readonly string[];
  /** Also report each classifier's best passage when it scores under 0.5, so that any text with words has a score. */
  includeBest?: boolean;
  /** Ends the scan of a large text early. */
  signal?: AbortSignal;
}

export const BUILTIN_DETECTORS: readonly string[] = ["patterns@v1", "classifier:builtin@v1"];

const RULES = {
  detectors: LIST,
  source: oneOf(...Object.keys(DEFAULT_TIERS)),
  except: LIST,
  includeBest: FLAG,
  signal: SIGNAL,
};

/** Scanning this much takes about as long as a server can keep its other callers waiting. */
const OFF_LOOP_CHARS = 32_768;
const IDLE_MS = 30_000;
// At least two, so that one huge text doesn't hold up every other large one.
const THREADS = Math.min(4, Math.max(2, availableParallelism() - 1));

export interface Scan extends ScanContext {
  text: string;
  ids: readonly string[];
}

const scanInThread = threadPool<Scan, Finding[]>("dist/detect/scan.worker.js", THREADS, IDLE_MS);

/** Every finding of these detectors, in order of position. A large text is scanned in another thread. */
export async function detect(text: string, options: DetectOptions = {}): Promise<Finding[]> {
  checkOptions("detect", options, RULES);
  return runDetectors(text, options);
}

/** `detect`, for a caller that has checked the options. */
export async function runDetectors(text: string, options: DetectOptions): Promise<Finding[]> {
  const { detectors = BUILTIN_DETECTORS, source = "tool_result", except, includeBest, signal } = options;
  checkText(text);
  const scan = { text, ids: detectors, source, except, includeBest };
  const findings = text.length > OFF_LOOP_CHARS ? await scanAway(scan, signal) : await scanHere(scan);
  return findings.sort((a, b) => a.start - b.start || b.end - a.end);
}

/** A detector that was added while the program runs is known only to this thread. */
async function scanAway(scan: Scan, signal: AbortSignal | undefined): Promise<Finding[]> {
  const ids = resolveDetectors(scan.ids).map(({ id }) => id);
  const away = ids.filter(isShipped);
  const findings = await scanHere({ ...scan, ids: ids.filter((id) => !away.includes(id)) });
  return away.length > 0 ? findings.concat(await scanInThread({ ...scan, ids: away }, signal)) : findings;
}

export async function scanHere({ text, ids, source, except, includeBest }: Scan): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const { id, load, idByType, types } of passesOf(resolveDetectors(ids))) {
    for (const span of await (await load()).scan(text, { source, except, includeBest, types })) {
      const detector = idByType ? idByType.get(span.type) : id;
      if (detector) findings.push({ detector, ...span });
    }
  }
  return findings;
}

/** One run of a detector, for all the entries that share it. */
interface Pass extends Pick<CatalogEntry, "id" | "load"> {
  idByType?: ReadonlyMap<string, string>;
  types?: ReadonlySet<string>;
}

const knownPasses = new WeakMap<readonly CatalogEntry[], Pass[]>();

function passesOf(all: readonly CatalogEntry[]): Pass[] {
  const known = knownPasses.get(all);
  if (known) return known;
  const passes = [...groupBy(all, ({ id, pass }) => pass ?? id).values()].map((entries) => {
    const [{ id, pass, load }] = entries as [CatalogEntry];
    const idByType = pass ? new Map(entries.map((entry) => [entry.id.replace(/@.*/, ""), entry.id])) : undefined;
    return { id, load, idByType, types: idByType && new Set(idByType.keys()) };
  });
  knownPasses.set(all, passes);
  return passes;
}
