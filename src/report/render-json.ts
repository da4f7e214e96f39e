import { digest } from "../core/digest.js";
import { isRecord } from "../core/json.js";
import type { Comparison } from "./compare-runs.js";
import { inertJson } from "./inert-json.js";
import type { Report, SavedRun } from "./report.js";

/** Deep enough for `results[i].cases[j]` to get a line of its own. */
const INDENTED_LEVELS = 4;
/** The items of a longer list take one line each, at any depth. */
const SHORT_LIST = 20;

export function checksumOf(run: object): string {
  return digest(JSON.stringify(run));
}

/** The saved run, followed by two keys that `readSavedRun` takes off again: the verdict as shown, and a checksum. */
export function renderJson(run: SavedRun, { status, headline, checks }: Report, baseline?: Comparison): string {
  const saved = { ...run, report: { status, headline, checks, baseline }, checksum: checksumOf(run) };
  return `${inertJson(layOut(saved, "", INDENTED_LEVELS))}\n`;
}

/** One case a line keeps a large run a third of its fully indented size, and its diffs readable. */
function layOut(value: unknown, indent: string, levels: number): string {
  const inner = `${indent}  `;
  if (levels > 0 && Array.isArray(value) && (value.length > SHORT_LIST || value.some(isRecord))) {
    const itemLevels = value.length > SHORT_LIST ? 0 : levels - 1;
    return `[\n${inner}${value.map((item) => layOut(item, inner, itemLevels)).join(`,\n${inner}`)}\n${indent}]`;
  }
  const entries = levels > 0 && isRecord(value) ? Object.entries(value).filter(([, item]) => item !== undefined) : [];
  if (entries.length === 0) return JSON.stringify(value) ?? "null";
  const lines = entries.map(([key, item]) => `${JSON.stringify(key)}: ${layOut(item, inner, levels - 1)}`);
  return `{\n${inner}${lines.join(`,\n${inner}`)}\n${indent}}`;
}
