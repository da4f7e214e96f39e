import { isRecord, parseJson } from "../base/json.js";
import { fileError, readText } from "../files/read-text.js";
import { formatCell } from "./format.js";
import { checksumOf } from "./render-json.js";
import type { RunKind, SavedRun } from "./report.js";

/** Just under the longest string that Node can hold. */
const SAVED_RUN_BYTES = 500 * 1024 * 1024;
const SAVE_AGAIN = "save the run again with `--out run.json`";

export interface RunFile {
  file: string;
  run: SavedRun;
}

/** A saved run that has been checked against its kind. */
export interface LoadedRun extends RunFile {
  kind: RunKind<SavedRun>;
}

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
  const saved = parseJson(text);
  if (saved === undefined && /^\s*\{\s*"kind"/.test(text)) {
    throw fileError(file, "report/truncated", "this saved run is cut short, or is no longer valid JSON", SAVE_AGAIN);
  }
  if (!isRecord(saved) || typeof saved.kind !== "string" || !Number.isInteger(saved.version)) {
    const fix = "give a file that `eval`, `simulate` or `bakeoff` wrote with `--out run.json`";
    throw fileError(file, "report/not-a-run", text.trim() ? "this is not a saved run" : "the file is empty", fix);
  }
  const { report: _shown, checksum, ...run } = saved;
  return { file, run: run as unknown as SavedRun, intact: checksum === undefined || checksum === checksumOf(run) };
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
    // A kind trusts its own format, so a missing field surfaces as a TypeError, whose message may quote the file.
    return false;
  }
}
