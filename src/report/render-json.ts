import { digest } from "../base/digest.js";
import { isRecord } from "../base/json.js";
import type { Comparison } from "./compare-runs.js";
import { inertJson } from "./escape.js";
import type { Report, SavedRun } from "./report.js";

/** Deep enough for `results[i].cases[j]` to get a line of its own. */
const INDENTED_LEVELS = 4;
/** The items of a longer list take one line each, at any depth. */
const SHORT_LIST = 20;

/** What `--format json` prints: the saved run, with the outcome that its report shows. */
export type PrintedRun<Run extends SavedRun> = Run & {
  report: Pick<Report, "status" | "headline" | "checks"> & { baseline?: Comparison };
  checksum: string;
};

export function checksumOf(run: object): string {
  return digest(JSON.stringify(run));
}

/** The saved run, followed by two keys that `readSavedRun` takes off again: the verdict as shown, and a checksum. */
export function renderJson(run: SavedRun, { status, headline, checks }: Report, baseline?: Comparison): string {
  const saved = { ...run, report: { status, headline, checks, baseline }, checksum: checksumOf(run) };
  return [...layOut(saved, "", INDENTED_LEVELS), "\n"].join("");
}

/**
 * One case a line keeps a large run a third of its fully indented size, and its diffs readable.
 * It yields pieces, because joining at each level would copy the whole run once a level.
 */
function* layOut(value: unknown, indent: string, levels: number): Generator<string> {
  const parts = levels > 0 ? partsOf(value) : [];
  if (parts.length === 0) {
    yield inertJson(JSON.stringify(value) ?? "null");
    return;
  }
  const isList = Array.isArray(value);
  const inner = `${indent}  `;
  const [open, close] = isList ? "[]" : "{}";
  const separator = `,\n${inner}`;
  for (const [position, [key, item]] of parts.entries()) {
    yield position === 0 ? `${open}\n${inner}` : separator;
    if (!isList) yield `${inertJson(JSON.stringify(key))}: `;
    yield* layOut(item, inner, isList && parts.length > SHORT_LIST ? 0 : levels - 1);
  }
  yield `\n${indent}${close}`;
}

/** What gets a line of its own. A short list of plain values stays on one. */
function partsOf(value: unknown): [key: unknown, item: unknown][] {
  if (Array.isArray(value)) return value.length > SHORT_LIST || value.some(isRecord) ? [...value.entries()] : [];
  return isRecord(value) ? Object.entries(value).filter(([, item]) => item !== undefined) : [];
}
