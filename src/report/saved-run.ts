import { digestPieces } from "../base/digest.js";
import { ModelrigError } from "../base/errors.js";
import { isRecord, parseJson } from "../base/json.js";
import { LIMITS } from "../base/limits.js";
import { checkValueCount } from "../files/parse-json.js";
import { fileError, readText } from "../files/read-text.js";
import type { Comparison } from "./compare-runs.js";
import { inertJson } from "./escape.js";
import { counted, formatCell } from "./format.js";
import type { LoadedRun, Report, RunFile, RunKind, SavedRun } from "./report.js";

/** Deep enough for `results[i].cases[j]` to get a line of its own. */
const INDENTED_LEVELS = 4;
/** The items of a longer list take one line each, at any depth. */
const SHORT_LIST = 20;

/** What `--format json` prints: the saved run, with the outcome that its report shows. */
export type PrintedRun<Run extends SavedRun> = Run & {
  report: Pick<Report, "status" | "headline" | "next" | "checks"> & { baseline?: Comparison };
  checksum: string;
};

interface Layout {
  newline: string;
  step: string;
  colon: string;
  escape(json: string): string;
}

const READABLE: Layout = { newline: "\n", step: "  ", colon: ": ", escape: inertJson };
/** Exactly what `JSON.stringify` gives. */
const COMPACT: Layout = { newline: "", step: "", colon: ":", escape: (json) => json };
const CHARS_IN_A_BATCH = 32_768;

/** The digest of the run's JSON, which is never built whole: in a large run it would outweigh the run itself. */
export function computeChecksum(run: object): string {
  return digestPieces(inBatches(layOut(run, COMPACT)));
}

/** The saved run, followed by two keys that `readSavedRun` takes off again: the verdict as shown, and a checksum. */
export function* renderJsonPieces(run: SavedRun, report: Report, baseline?: Comparison): Generator<string> {
  const { status, headline, next, checks } = report;
  const saved = { ...run, report: { status, headline, next, checks, baseline }, checksum: computeChecksum(run) };
  yield* inBatches(layOut(saved, READABLE));
  yield "\n";
}

export function renderJson(run: SavedRun, report: Report, baseline?: Comparison): string {
  return [...renderJsonPieces(run, report, baseline)].join("");
}

function* inBatches(pieces: Iterable<string>): Generator<string> {
  let batch = "";
  for (const piece of pieces) {
    batch += piece;
    if (batch.length < CHARS_IN_A_BATCH) continue;
    yield batch;
    batch = "";
  }
  yield batch;
}

/**
 * One case a line keeps a large run a third of its fully indented size, and its diffs readable.
 * It yields pieces, because joining at each level would copy the whole run once a level.
 */
function* layOut(value: unknown, layout: Layout, indent = "", levels = INDENTED_LEVELS): Generator<string> {
  const { newline, step, colon } = layout;
  const parts = levels > 0 ? splitIntoLines(value) : [];
  if (parts.length === 0) {
    yield layout.escape(JSON.stringify(value) ?? "null");
    return;
  }
  const isList = Array.isArray(value);
  const inner = indent + step;
  const [open, close] = isList ? "[]" : "{}";
  for (const [position, [key, item]] of parts.entries()) {
    yield `${position === 0 ? open : ","}${newline}${inner}`;
    if (!isList) yield layout.escape(JSON.stringify(key)) + colon;
    yield* layOut(item, layout, inner, isList && parts.length > SHORT_LIST ? 0 : levels - 1);
  }
  yield `${newline}${indent}${close}`;
}

/** What gets a line of its own. A short list of plain values stays on one. */
function splitIntoLines(value: unknown): [key: unknown, item: unknown][] {
  if (Array.isArray(value)) return value.length > SHORT_LIST || value.some(isRecord) ? [...value.entries()] : [];
  return isRecord(value) ? Object.entries(value).filter(([, item]) => item !== undefined) : [];
}

/** Just under the longest string that Node can hold. */
const SAVED_RUN_BYTES = 500 * 1024 * 1024;
const SAVE_AGAIN = "save the run again with `--out run.json`";

/** Reads and checks a saved run, which must be of this kind. */
export function readBaseline(file: string, kind: RunKind<SavedRun>): LoadedRun {
  const saved = readSavedRun(file);
  if (saved.run.kind !== kind.kind) throw wrongKind(saved, [kind.kind]);
  checkSavedRun(saved, kind);
  return { ...saved, kind };
}

export function wrongKind({ file, run }: RunFile, wanted: readonly string[]): Error {
  const fix = `give a saved run of kind ${wanted.map((kind) => `\`${kind}\``).join(" or ")}`;
  return fileError(file, "report/wrong-kind", `this file is of kind \`${run.kind.slice(0, 40)}\``, fix);
}

/** Reads what `renderJson` wrote. `checkSavedRun` then checks it against its kind. */
export function readSavedRun(file: string): RunFile & { intact: boolean } {
  const text = readText(file, SAVED_RUN_BYTES);
  // A run of a million cases holds more values than a data file may, but it spends several characters on each.
  checkValueCount(text, file, { most: Math.max(LIMITS.jsonValues, Math.ceil(text.length / 4)) });
  const saved = parseJson(text);
  if (saved === undefined && /^\s*\{\s*"kind"/.test(text)) {
    throw fileError(file, "report/truncated", "this saved run is cut short, or is no longer valid JSON", SAVE_AGAIN);
  }
  if (!isRecord(saved) || typeof saved.kind !== "string" || !Number.isInteger(saved.version)) {
    const fix = "give a file that `eval`, `simulate` or `bakeoff` wrote with `--out run.json`";
    throw fileError(file, "report/not-a-run", text.trim() ? "this is not a saved run" : "the file is empty", fix);
  }
  const { report: _shown, checksum, ...run } = saved;
  return { file, run: run as unknown as SavedRun, intact: checksum === undefined || checksum === computeChecksum(run) };
}

/** Refuses another version, a file changed since it was saved, and one that its kind cannot read. */
export function checkSavedRun({ file, run, intact }: ReturnType<typeof readSavedRun>, kind: RunKind<SavedRun>): void {
  if (run.version !== kind.version) {
    const message = `this is version ${run.version} of the ${kind.kind} format, and this modelrig reads version ${kind.version}`;
    if (run.version > kind.version) throw fileError(file, "report/newer-version", message, "upgrade modelrig");
    throw fileError(file, "report/older-version", message, SAVE_AGAIN);
  }
  if (!intact) {
    const fix = `${SAVE_AGAIN}; or, if you changed it on purpose, delete its \`checksum\``;
    throw fileError(file, "report/damaged", "this run has been changed since it was saved", fix);
  }
  if (!isReadable(run, kind)) {
    throw fileError(file, "report/damaged", `this ${kind.kind} run has missing or malformed fields`, SAVE_AGAIN);
  }
}

function isReadable(run: SavedRun, kind: RunKind<SavedRun>): boolean {
  try {
    const { status, sections, cases } = kind.toReport(run);
    kind.measures(run);
    const { index, count, plan } = run.shard ?? { index: 1, count: 1, plan: "" };
    const isSound = (cell: Parameters<typeof formatCell>[0]) =>
      typeof cell === "string" || !/NaN|Infinity/.test(formatCell(cell));
    return (
      ["passed", "failed", "inconclusive"].includes(status) &&
      [index, count].every(Number.isInteger) &&
      index >= 1 &&
      index <= count &&
      typeof plan === "string" &&
      sections.every(({ rows }) => rows.every((row) => row.every(isSound))) &&
      cases.every(({ id, outcome, facets, texts = {} }) =>
        [id, outcome, ...Object.values(facets), ...Object.values(texts)].every((text) => typeof text === "string"),
      )
    );
  } catch {
    // Reading a missing field throws a TypeError. Its message may quote the file, so it is not passed on.
    return false;
  }
}

const LISTED_SHARDS = 10;

/** The whole run: a single unsharded file, or every shard of one run, once each and in any order. */
export function mergeShards(kind: RunKind<SavedRun>, files: readonly [RunFile, ...RunFile[]]): SavedRun {
  const [first] = files;
  if (files.length === 1 && first.run.shard === undefined) return first.run;

  const byIndex = new Map<number, RunFile>();
  for (const each of files) {
    const { file, run } = each;
    if (run.shard === undefined) {
      const fix = "give only the shards of one run; to compare two runs, use --baseline";
      throw fileError(file, "report/not-a-shard", "this is a whole run, so it cannot be merged with others", fix);
    }
    if (run.shard.plan !== first.run.shard?.plan || run.shard.count !== first.run.shard.count) {
      const fix = "run every shard with the same data, models, options and number of shards";
      throw fileError(file, "report/foreign-shard", `this shard and ${first.file} are from different runs`, fix);
    }
    const twin = byIndex.get(run.shard.index);
    if (twin) {
      const message = `this is shard ${run.shard.index}/${run.shard.count}, and so is ${twin.file}`;
      throw fileError(file, "report/repeated-shard", message, "give each shard once");
    }
    byIndex.set(run.shard.index, each);
  }

  const count = first.run.shard?.count ?? 0;
  if (byIndex.size < count) throw missingShards(byIndex, count);
  const { shard: _part, ...whole } = kind.merge([...byIndex].sort(([a], [b]) => a - b).map(([, { run }]) => run));
  return whole;
}

function missingShards(present: ReadonlyMap<number, RunFile>, count: number): ModelrigError {
  const missing: string[] = [];
  for (let index = 1; index <= count && missing.length < LISTED_SHARDS; index++) {
    if (!present.has(index)) missing.push(`${index}/${count}`);
  }
  const absent = count - present.size;
  const list = missing.join(", ") + (absent > missing.length ? ", …" : "");
  return new ModelrigError(
    "report/missing-shard",
    `The run lacks ${counted(absent, "shard")}: ${list}. Give every shard's file, since a part could pass where the whole fails.`,
  );
}
