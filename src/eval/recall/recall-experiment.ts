import { ModelrigError } from "../../base/errors.js";
import { PHI_PACK, resolveDetectors } from "../../detect/catalog.js";
import { detect } from "../../detect/detect.js";
import { mergeSpans, type Span } from "../../detect/detector.js";
import { knownSpanType } from "../../detect/pii/classes.js";
import { createSidecar } from "../../detect/sidecar.js";
import type { Experiment } from "../../trials/experiment.js";
import type { Dataset, Range, SpanCase } from "../../trials/read-dataset.js";
import { recallKind } from "./recall-report.js";
import { type Arm, type RecallCase, type RecallRun, scoreArm } from "./recall-run.js";
import { syntheticPhi } from "./synthetic/synthetic-phi.js";

export interface RecallOptions {
  /** Measure on this many generated texts. `true` is 2,000. */
  syntheticPhi?: number | true;
  /** The generator's seed. Default: 1. */
  seed?: number;
  /** A sidecar's endpoint, to measure beside the detectors. It sees the texts unmasked. */
  sidecar?: string;
  sidecarTimeoutMs?: number;
  maxMissed?: number;
  maxFalseAlarms?: number;
}

const DEFAULT_TEXTS = 2_000;
const LIMIT = { most: 2_000_000, noun: "trials", remedy: "Measure fewer files at a time." };

/** Runs the catalog's detectors alone, and then with the sidecar. A sidecar that fails ends the run, and is not scored. */
export function recallExperiment(
  { files, spanCases }: Pick<Dataset, "files" | "spanCases">,
  options: RecallOptions,
  detectors: readonly string[] = [PHI_PACK],
): Experiment<SpanCase, Arm, RecallCase, RecallRun> {
  const { syntheticPhi: count, seed = 1, sidecar: endpoint, sidecarTimeoutMs: timeoutMs = 10_000 } = options;
  if (count !== undefined && spanCases.length > 0) {
    const message = "Give --synthetic-phi or labelled files, not both: one rate would hide the other.";
    throw new ModelrigError("eval/mixed-sources", message);
  }
  const sidecar = endpoint === undefined ? undefined : createSidecar({ digest: "cli", endpoint, timeoutMs });
  const arms: Arm[] = sidecar ? ["in-process", "with sidecar"] : ["in-process"];
  const gates = { max_missed: options.maxMissed, max_false_alarms: options.maxFalseAlarms };

  return {
    kind: recallKind,
    files,
    cases: count === undefined ? spanCases : syntheticPhi(count === true ? DEFAULT_TEXTS : count, seed),
    arms,
    repeat: 1,
    limit: LIMIT,
    settings: detectors,
    gates,
    overrides: { concurrency: 1 },
    fingerprint: ({ text }) => text,
    trialId: (trial) => trial.case.id,
    async run({ case: each, arm }) {
      const found = await detect(each.text, { detectors });
      const more = arm === "with sidecar" ? await sidecar?.scan(each.text, { source: "variable", tier: "semi" }) : [];
      return judgeCase(each, [...found, ...(more ?? [])]);
    },
    score: ({ cases, results }) => ({
      kind: "recall",
      version: 1,
      sources: [...new Set(cases.map(({ source }) => source))],
      synthetic: count === undefined ? undefined : { seed },
      gates,
      results: arms.map((arm) =>
        scoreArm(
          { arm, finds_names: resolveDetectors(detectors).some(({ id }) => id === "pii:name@v1") },
          cases.flatMap((_, position) => results(position, arm)),
        ),
      ),
    }),
  };
}

const IDENTIFYING = /[\p{L}\p{N}]/u;

/** A span counts as masked only when no letter or digit of it is left. The finding's type doesn't matter. */
export function judgeCase({ id, group, text, spans }: SpanCase, found: readonly Span[]): RecallCase {
  const masks = mergeSpans(found);
  const isMasked = markRanges(masks, text.length);
  const isLabelled = markRanges(spans, text.length);
  const remnant = ({ start, end }: Range) =>
    text
      .slice(start, end)
      .split("")
      .filter((_, offset) => !isMasked[start + offset])
      .join("");

  return {
    id,
    group,
    spans: spans.map((span) => ({
      type: knownSpanType(span.type) ?? "unknown",
      masked: isMasked.subarray(span.start, span.end).includes(1) && !IDENTIFYING.test(remnant(span)),
    })),
    false_hits: masks
      .filter(({ start, end }) => !isLabelled.subarray(start, end).includes(1))
      .map(({ type }) => knownSpanType(type) ?? "other"),
  };
}

function markRanges(ranges: readonly Range[], length: number): Uint8Array {
  const covered = new Uint8Array(length);
  for (const { start, end } of ranges) covered.fill(1, start, end);
  return covered;
}
