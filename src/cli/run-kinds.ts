import type { RunKind, SavedRun } from "../report/report.js";

/** Each kind of saved run, by its `kind`, with the command that writes it. Loaded only when a file of that kind is read. */
export const RUN_KINDS = new Map<string, { command: string; load(): Promise<RunKind<SavedRun>> }>([
  ["eval", { command: "eval", load: async () => (await import("../eval/eval-kind.js")).evalKind }],
  ["recall", { command: "eval", load: async () => (await import("../eval/recall/recall-kind.js")).recallKind }],
  ["bakeoff", { command: "bakeoff", load: async () => (await import("../bakeoff/bakeoff-kind.js")).bakeoffKind }],
  ["simulate", { command: "simulate", load: async () => (await import("../simulate/simulate-kind.js")).simulateKind }],
]);
