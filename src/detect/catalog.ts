import { cached } from "../base/collections.js";
import { ModelrigError } from "../base/errors.js";
import { didYouMean } from "../base/suggest.js";
import { MODEL_DIGEST } from "./classifier/training.js";
import type { Detector } from "./detector.js";
import { PII_CLASSES, type PiiClass, SAFE_HARBOR_CLASSES, SCRUB_CLASSES } from "./pii/classes.js";

export interface CatalogEntry {
  id: string;
  kind: "injection" | "pii";
  /** For receipts, when one id has had several sets of weights. Default: what follows the `@`. */
  version?: string;
  /** A statistical model (T1). When it fails, screening degrades to the deterministic detectors. */
  classifier?: true;
  /** Entries that name the same pass are one detector, run once. Each keeps the spans of the type that its id names. */
  pass?: string;
  /** Present when the detector needs something that doesn't ship with the package. Says what is missing. */
  missing?(): Promise<string | undefined>;
  load(): Promise<Detector>;
}

const piiId = (name: PiiClass) => `pii:${name}@v1`;

const ENTRIES: readonly CatalogEntry[] = [
  { id: "patterns@v1", kind: "injection", load: async () => (await import("./patterns/patterns.js")).patterns },
  {
    id: "classifier:builtin@v1",
    version: `v1+${MODEL_DIGEST}`,
    kind: "injection",
    classifier: true,
    load: async () => (await import("./classifier/builtin.js")).loadBuiltinClassifier(),
  },
  {
    id: "classifier:defender@int8",
    kind: "injection",
    classifier: true,
    missing: async () => (await import("./classifier/defender.js")).whatDefenderLacks(),
    load: async () => (await import("./classifier/defender.js")).loadDefender(),
  },
  ...PII_CLASSES.map(
    (name): CatalogEntry => ({
      id: piiId(name),
      kind: "pii",
      pass: "identifiers",
      load: async () => (await import("./pii/identifiers.js")).identifiers,
    }),
  ),
];

/** Loads once: an `import()` for each text would cost more than scanning a short one. A failed load is tried again. */
function loadingOnce(entry: CatalogEntry): CatalogEntry {
  let loading: Promise<Detector> | undefined;
  const forget = (error: unknown) => {
    loading = undefined;
    throw error;
  };
  return { ...entry, load: () => (loading ??= entry.load().catch(forget)) };
}

/** What masking uses unless it is told otherwise. */
export const PHI_PACK = "phi@v1";

const PACKS = new Map([
  ["scrub@v1", SCRUB_CLASSES.map(piiId)],
  ["safe-harbor@v1", [...SCRUB_CLASSES, ...SAFE_HARBOR_CLASSES].map(piiId)],
  [PHI_PACK, PII_CLASSES.map(piiId)],
]);

const CATALOG = ENTRIES.map(loadingOnce);
const knownIds = [...ENTRIES.map(({ id }) => id), ...PACKS.keys()];

/** Every id that a `detectors` list may hold. */
export const DETECTOR_IDS: readonly string[] = knownIds;

/** Whether every thread knows this detector, which is not so of one added while the program runs. */
export const isShipped = (id: string): boolean => ENTRIES.some((entry) => entry.id === id);

/** Adds an entry while the program runs, with the same effect on this thread as a row of `ENTRIES`. */
export function addDetector(entry: CatalogEntry): void {
  if (knownIds.includes(entry.id))
    throw new ModelrigError("detect/duplicate", `\`${entry.id}\` is already in the catalog.`);
  CATALOG.push(loadingOnce(entry));
  knownIds.push(entry.id);
}

/** The same few lists come with every text, and reading one costs as much as scanning a sentence. */
const resolved = new Map<string, readonly CatalogEntry[]>();
const MAX_RESOLVED = 256;

/** The detectors that these ids name, each once, with packs opened. Loads none of them. */
export function resolveDetectors(ids: readonly string[]): readonly CatalogEntry[] {
  if (resolved.size > MAX_RESOLVED) resolved.clear();
  return cached(resolved, ids.join("\n"), () => openPacks(ids));
}

function openPacks(ids: readonly string[]): CatalogEntry[] {
  const unknown = ids.find((id) => !DETECTOR_IDS.includes(id));
  if (unknown !== undefined) {
    throw new ModelrigError(
      "detect/unknown-detector",
      `Unknown detector \`${unknown}\`: ${didYouMean(unknown, DETECTOR_IDS)}`,
    );
  }
  const wanted = new Set(ids.flatMap((id) => PACKS.get(id) ?? id));
  return CATALOG.filter(({ id }) => wanted.has(id));
}

/** The PII detectors among these ids. Throws if they would mask nothing. */
export function maskingDetectors(ids: readonly string[]): readonly string[] {
  const all = resolveDetectors(ids);
  if (all.length > 0 && all.every(({ kind }) => kind === "pii")) return ids;
  const entries = all.filter(({ kind }) => kind === "pii");
  if (entries.length === 0) {
    throw new ModelrigError(
      "mask/no-detector",
      "Masking needs a PII detector: add `phi@v1`, `safe-harbor@v1` or `scrub@v1`.",
    );
  }
  return entries.map(({ id }) => id);
}
