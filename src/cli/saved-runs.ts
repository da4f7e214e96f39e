import type { LoadedRun, RunKind, SavedRun } from "../report/report.js";
import { checkSavedRun, readSavedRun, wrongKind } from "../report/saved-run.js";

/** Each kind of saved run, by its `kind`, with the command that writes it. Loaded only when a file of that kind is read. */
export const RUN_KINDS = new Map<string, { command: string; load(): Promise<RunKind<SavedRun>> }>([
  ["eval", { command: "eval", load: async () => (await import("../eval/eval-report.js")).evalKind }],
  ["recall", { command: "eval", load: async () => (await import("../eval/recall/recall-report.js")).recallKind }],
  [
    "bakeoffs",
    { command: "bakeoff", load: async () => (await import("../bakeoff/changed-routes-report.js")).changedRoutesKind },
  ],
  ["bakeoff", { command: "bakeoff", load: async () => (await import("../bakeoff/bakeoff-report.js")).bakeoffKind }],
  [
    "simulate",
    { command: "simulate", load: async () => (await import("../simulate/simulate-report.js")).simulateKind },
  ],
  [
    "traces",
    { command: "simulate", load: async () => (await import("../simulate/traces/traces-report.js")).tracesKind },
  ],
]);

/** Reads and checks a saved run. With `wanted`, a run of any other kind is refused. */
export async function loadSavedRun(
  file: string,
  wanted: readonly string[] = [...RUN_KINDS.keys()],
): Promise<LoadedRun> {
  const saved = readSavedRun(file);
  const entry = wanted.includes(saved.run.kind) ? RUN_KINDS.get(saved.run.kind) : undefined;
  if (entry === undefined) throw wrongKind(saved, wanted);
  const kind = await entry.load();
  checkSavedRun(saved, kind);
  return { ...saved, kind };
}
