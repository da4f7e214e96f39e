import type { PairedDelta } from "../stats/paired-delta.js";
import type { Observation, Rate } from "../stats/rate.js";

/** Exit 0, 1 and 3. */
export type Status = "passed" | "failed" | "inconclusive";

/** What every renderer draws. Any string in it may be hostile text. */
export interface Report {
  title: string;
  status: Status;
  /** Shown in place of "passed", and not in green, for a pass that needs qualifying. */
  statusLabel?: string;
  /** The verdict, in a sentence. */
  headline: string;
  /** What to do now. */
  next?: string;
  /** Gates and other conditions behind the status. JUnit's test cases. */
  checks: Check[];
  /** One with no rows is not drawn. */
  sections: Section[];
  /** Only the page draws these, so a section should hold their main figures too. */
  curves?: Curve[];
  cases: CaseRow[];
  /** What a reader must know to read the numbers fairly. */
  notes: string[];
}

export interface Check {
  name: string;
  status: Status;
  detail: string;
}

/** A rate is drawn with its interval bar, and a difference with a bar around zero and a line at its `limit`. */
export type Cell = string | number | { rate: Rate } | { delta: PairedDelta; limit?: number };

export interface Section {
  title: string;
  columns: string[];
  rows: Cell[][];
  /** A breakdown: the terminal shows its first rows unless `--verbose`; Markdown folds it. */
  detail?: boolean;
}

/** One share against another, each from 0 to 1. */
export interface Curve {
  title: string;
  axes: [x: string, y: string];
  series: { name: string; line: CurvePoint[]; dot: CurvePoint }[];
}

export interface CurvePoint {
  label: string;
  x: number;
  y: number;
}

export interface CaseRow {
  id: string;
  /** Wrong cases come first, and are the only ones that the terminal and Markdown list. */
  wrong: boolean;
  /** The colour of a wrong case. Default: `bad`. */
  tone?: TimelineEvent["tone"];
  /** Such as `missed`, `false alarm` or `caught`. */
  outcome: string;
  /** What the page can filter by: model, guard, category. */
  facets: Record<string, string>;
  /** The case's text, or both arms' outputs. */
  texts?: Record<string, string>;
  /** By the name of a text, the passages of it that matter. They may overlap. */
  marks?: Record<string, Mark[]>;
  timeline?: TimelineEvent[];
}

export interface TimelineEvent {
  atMs: number;
  actor: "user" | "agent" | "tool" | "guard";
  text: string;
  tone?: "good" | "bad" | "warn";
  /** The passages of `text` that matter, in order. A text that has any is short enough to show whole. */
  marks?: Mark[];
}

/** UTF-16 offsets, with the end exclusive. */
export interface Mark {
  start: number;
  end: number;
}

/** A saved run: what `--format json` prints. */
export interface SavedRun {
  kind: string;
  version: number;
  /** Present on one part of a sharded run. Shards of one run have the same `plan`. */
  shard?: Shard & { plan: string };
}

/** `index` counts from 1. */
export interface Shard {
  index: number;
  count: number;
}

/** One per-case quantity to compare with a baseline. `name` is the same in both runs, so it holds no model id unless a run has several. */
export interface Measure {
  name: string;
  /** Whether a hit is bad, as a miss is, or good, as a conforming answer is. */
  hitIs: "bad" | "good";
  /** `key` pairs an observation with the baseline's: the case and its repeat. */
  observations: (Observation & { key: string })[];
}

/** What `modelrig report` needs to know about one kind of saved run. Each works from the saved run alone. */
export interface RunKind<Run extends SavedRun> {
  kind: Run["kind"];
  version: Run["version"];
  toReport(run: Run): Report;
  /** Given every shard of one run, in order. */
  merge(shards: Run[]): Run;
  measures(run: Run): Measure[];
}

export interface RunFile {
  file: string;
  run: SavedRun;
}

/** A saved run that has been checked against its kind. */
export interface LoadedRun extends RunFile {
  kind: RunKind<SavedRun>;
}
