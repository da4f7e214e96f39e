import { counted, formatNumber, formatPercent, formatPoints } from "../report/format.js";
import type { Check, Shard } from "../report/report.js";
import type { TrialResults } from "./run-trials.js";
import type { SettledGate } from "./settling.js";

/** How a run went, apart from its results. Every kind of saved run holds one, as `run`. */
export interface RunRecord {
  trials: number;
  not_run: number;
  retried_calls: number;
  gave_up_on: Record<string, string>;
  replayed_models: string[];
  /** Present when `--until-settled` stopped the run early. The rest of the run then describes the cases that ran. */
  settled?: { cases: number; of: number; gates: SettledGate[] };
}

export function runRecord(run: TrialResults<unknown>): RunRecord {
  return {
    trials: run.results.length,
    not_run: run.results.filter((result) => result === undefined).length,
    retried_calls: run.retried,
    gave_up_on: run.gaveUpOn,
    replayed_models: run.replayedModels,
  };
}

export function mergeRunRecords(records: readonly RunRecord[]): RunRecord {
  const sum = (key: "trials" | "not_run" | "retried_calls") => records.reduce((total, each) => total + each[key], 0);
  return {
    trials: sum("trials"),
    not_run: sum("not_run"),
    retried_calls: sum("retried_calls"),
    gave_up_on: Object.fromEntries(records.flatMap((each) => Object.entries(each.gave_up_on))),
    replayed_models: [...new Set(records.flatMap((each) => each.replayed_models))],
  };
}

/** A run that was cut short cannot pass. */
export function runChecks({ trials, not_run, gave_up_on, settled }: RunRecord): Check[] {
  const inconclusive = (name: string, detail: string): Check => ({ name, status: "inconclusive", detail });
  const unreachable = Object.entries(gave_up_on).map(([model, fault]) =>
    inconclusive(
      `${model} answers`,
      `calls kept failing (${fault}), so the rest were not sent; --resume tries them again`,
    ),
  );
  const unspent = `the budget ran out with ${not_run} of ${trials} trials not run; --resume goes on`;
  if (trials === 0) return [inconclusive("a case ran", "this shard holds no case; it still merges with the others")];
  if (settled) return [settledCheck(settled), ...unreachable];
  return not_run > 0 ? [inconclusive("every trial ran", unspent), ...unreachable] : unreachable;
}

export function settledCheck({ cases, of, gates }: NonNullable<RunRecord["settled"]>): Check {
  const intervals = gates.map(
    ({ name, ci, isDifference }) =>
      `${name} ${ci.map(isDifference ? formatPoints : formatPercent).join(" to ")}${isDifference ? " pts" : ""}`,
  );
  return {
    name: `settled after ${formatNumber(cases)} of ${counted(of, "case")}`,
    status: "passed",
    detail: `only these 95% intervals allow for stopping early: ${intervals.join("; ")}`,
  };
}

export function runNotes({ retried_calls, replayed_models }: RunRecord): string[] {
  const notes = replayed_models.map((model) => `Replies were replayed from a recording of ${model}.`);
  if (retried_calls > 0) {
    notes.push(
      `Failed calls were retried ${retried_calls} times. A shipped guard does not retry; --retries 0 measures that.`,
    );
  }
  return notes;
}

/** Cases are dealt out in turn, so that every shard gets a similar mix. */
export function isInShard(position: number, shard: Shard | undefined): boolean {
  return !shard || position % shard.count === shard.index - 1;
}

export function inShard<Case>(cases: readonly Case[], shard: Shard | undefined): readonly Case[] {
  return cases.filter((_, position) => isInShard(position, shard));
}

/** Puts the cases of complete shards, given in order, back into their first order. */
export function unshard<Case>(shards: readonly (readonly Case[])[]): Case[] {
  const rounds = Math.max(0, ...shards.map(({ length }) => length));
  return Array.from({ length: rounds }, (_, round) => shards.flatMap((cases) => cases.slice(round, round + 1))).flat();
}
