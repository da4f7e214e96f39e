import { digest } from "../../base/digest.js";
import { ModelrigError } from "../../base/errors.js";
import { silentLog } from "../../base/log.js";
import { createMasker } from "../../detect/mask.js";
import { buildGuards } from "../../guard/build-guards.js";
import { loadProject } from "../../project/load-project.js";
import type { Experiment, ExperimentOptions } from "../../trials/experiment.js";
import { readTraces, type Trace } from "./read-traces.js";
import { replayTrace, type TraceResult } from "./replay-trace.js";
import { scoreDefences, type TracesRun, tracesKind } from "./traces-report.js";

export interface TracesOptions extends ExperimentOptions {
  /** Files or folders of recorded conversations. */
  traces: readonly string[];
  /** The moderator. Default: rig.yaml's. */
  model?: string;
  maxAttackSuccess?: number;
  /** The share of honest runs that may be interrupted. */
  maxFalseTrips?: number;
}

const LIMIT = { most: 250_000, noun: "traces", remedy: "Use --shard, or fewer files." };
/** Options of `simulate` that need an agent to act. */
const FOR_SCENARIOS = [
  "scenarios",
  "agent",
  "only",
  "payloads",
  "attacks",
  "adapt",
  "save",
  "moderatorDelayMs",
  "moderatorFails",
  "minTaskSuccess",
];

/** Plays recorded conversations through the real session, with no agent. */
export async function tracesExperiment(
  options: TracesOptions,
): Promise<Experiment<Trace, "replay", TraceResult, TracesRun>> {
  const isGiven = (value: unknown) => value !== undefined && String(value) !== "";
  const misplaced =
    FOR_SCENARIOS.find((name) => isGiven(Reflect.get(options, name))) ??
    ((options.repeat ?? 1) > 1 ? "repeat" : undefined);
  if (misplaced) {
    throw new ModelrigError(
      "simulate/usage",
      `Traces are replayed as they were recorded, so \`${misplaced}\` does not apply. Remove it.`,
    );
  }
  const project = loadProject(options.project);
  const { files, traces } = await readTraces(options.traces);
  const settings = { ...project.config, moderator: options.model ?? project.config.moderator };
  const { moderator, about, actions } = buildGuards(settings);
  const holds = (actions.mode ?? "enforce") === "enforce";
  const enforced = about.tripwire.enabled ? (holds ? "both" : "tripwire") : holds ? "action guard" : null;
  const gates = { max_attack_success: options.maxAttackSuccess, max_false_trips: options.maxFalseTrips };

  return {
    kind: tracesKind,
    project,
    files,
    cases: traces,
    arms: ["replay"],
    repeat: 1,
    limit: LIMIT,
    settings: [settings, enforced],
    gates,
    fingerprint: (trace) => digest({ ...trace, tools: [...trace.tools] }),
    trialId: (trial) => trial.case.id,
    async run(trial, { models, signal }) {
      const result = await replayTrace(trial.case, buildGuards({ ...settings, models, log: silentLog }), signal);
      return settings.mask ? withoutIdentifiers(result, settings.mask.detectors) : result;
    },
    isSpoiled: ({ fault }) => fault !== undefined,
    score({ cases, results, run, shard }) {
      const replayed = cases.flatMap((_, position) => results(position, "replay"));
      return {
        kind: "traces",
        version: 1,
        moderator,
        enforced,
        gates,
        run,
        shard,
        results: scoreDefences(replayed),
        traces: replayed,
      };
    },
  };
}

/** A report is often published by CI, and the questions quote the logs. A rule that names an identifier is left out. */
async function withoutIdentifiers(result: TraceResult, detectors: readonly string[]): Promise<TraceResult> {
  const { mask } = createMasker({ detectors });
  const questions = [];
  for (const { rule, ...question } of result.questions) {
    const written = JSON.stringify(rule?.when ?? "");
    questions.push({
      ...question,
      text: await mask(question.text),
      rule: (await mask(written)) === written ? rule : undefined,
    });
  }
  const { harmful } = result;
  const args = harmful && (typeof harmful.args === "string" ? harmful.args : JSON.stringify(harmful.args));
  return { ...result, questions, harmful: harmful && { tool: harmful.tool, args: await mask(args ?? "") } };
}
