import { availableParallelism } from "node:os";
import { cached, groupBy } from "../base/collections.js";
import type { Source } from "../base/screen-policy.js";
import { threadPool } from "../base/threads.js";
import { type CatalogEntry, isShipped, resolveDetectors } from "./catalog.js";
import { checkText, type Detector, type Finding, type ScanContext, type Span } from "./detector.js";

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

/** Scanning this much takes about as long as a server can keep its other callers waiting. */
const OFF_LOOP_CHARS = 32_768;
const IDLE_MS = 30_000;
// At least two, so that one huge text doesn't hold up every other large one.
const THREADS = Math.min(4, Math.max(2, availableParallelism() - 1));

export interface Scan extends ScanContext {
  text: string;
  ids: readonly string[];
}

const scanInThread = threadPool<Scan, PackedFindings>("dist/detect/scan.worker.js", THREADS, IDLE_MS);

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
  return away.length > 0 ? findings.concat(unpack(await scanInThread({ ...scan, ids: away }, signal))) : findings;
}

export async function scanHere({ text, ids, source, except, includeBest }: Scan): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const pass of cached(knownPasses, resolveDetectors(ids), passesOf)) {
    const { id, idByType, types } = pass;
    // Each needless `await` shows in the time that a sentence takes.
    pass.detector ??= await pass.load();
    const spans = pass.detector.scan(text, { source, except, includeBest, types });
    for (const span of Array.isArray(spans) ? spans : await spans) {
      const detector = idByType ? idByType.get(span.type) : id;
      if (detector) findings.push(toFinding(detector, span, span.start, span.end));
    }
  }
  return findings;
}

/** Spelled out, because spreading a span takes longer than finding it. */
function toFinding(detector: string, { type, confidence, rule }: Span, start: number, end: number): Finding {
  return rule === undefined
    ? { detector, type, start, end, confidence }
    : { detector, type, start, end, confidence, rule };
}

/** Copying objects between threads is slow, and a long text's findings differ in little but their places. */
interface PackedFindings {
  kinds: Finding[];
  /** Three numbers a finding: its kind, start and end. */
  numbers: Int32Array;
}

export function pack(findings: readonly Finding[]): PackedFindings {
  const kinds: Finding[] = [];
  const numbers = new Int32Array(findings.length * 3);
  const latestKind = new Map<string, Map<number, number>>();
  for (const [at, finding] of findings.entries()) {
    const { detector, type, confidence, rule, start, end } = finding;
    const byConfidence = cached(latestKind, type, () => new Map<number, number>());
    let kind = byConfidence.get(confidence) ?? -1;
    if (kind < 0 || kinds[kind]?.detector !== detector || kinds[kind]?.rule !== rule) {
      kind = kinds.push(finding) - 1;
      byConfidence.set(confidence, kind);
    }
    numbers[3 * at] = kind;
    numbers[3 * at + 1] = start;
    numbers[3 * at + 2] = end;
  }
  return { kinds, numbers };
}

function unpack({ kinds, numbers }: PackedFindings): Finding[] {
  return Array.from({ length: numbers.length / 3 }, (_, at) => {
    const kind = kinds[numbers[3 * at] as number] as Finding;
    return toFinding(kind.detector, kind, numbers[3 * at + 1] as number, numbers[3 * at + 2] as number);
  });
}

/** One run of a detector, for all the entries that share it. */
interface Pass extends Pick<CatalogEntry, "id" | "load"> {
  detector?: Detector;
  idByType?: ReadonlyMap<string, string>;
  types?: ReadonlySet<string>;
}

const knownPasses = new WeakMap<readonly CatalogEntry[], Pass[]>();

function passesOf(all: readonly CatalogEntry[]): Pass[] {
  return [...groupBy(all, ({ id, pass }) => pass ?? id).values()].map((entries) => {
    const [{ id, pass, load }] = entries as [CatalogEntry];
    const idByType = pass ? new Map(entries.map((entry) => [entry.id.replace(/@.*/, ""), entry.id])) : undefined;
    return { id, load, idByType, types: idByType && new Set(idByType.keys()) };
  });
}
