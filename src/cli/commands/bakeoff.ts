import { type Command, Option } from "commander";
import type { BakeoffSetup } from "../../bakeoff/arms.js";
import { armModels, buildArms, checkArmsDiffer } from "../../bakeoff/arms.js";
import { bakeoffPlan, checkSearchable, collectCases, fingerprintOf } from "../../bakeoff/bakeoff.js";
import { bakeoffKind, scoreRun } from "../../bakeoff/bakeoff-report.js";
import type { BakeoffRun } from "../../bakeoff/bakeoff-run.js";
import { findCases, sampleCases } from "../../bakeoff/read-cases.js";
import { chooseReplies, openRoute, ownModel, saveProof } from "../../bakeoff/route-files.js";
import { digest } from "../../base/digest.js";
import { ModelrigError } from "../../base/errors.js";
import { silentLog } from "../../base/log.js";
import { printable } from "../../base/text.js";
import { isFile } from "../../files/find-files.js";
import { createModels } from "../../models/create-models.js";
import { proofFileOf } from "../../project/proof.js";
import { type Route, storesContent } from "../../project/route.js";
import type { RouteChange } from "../../project/route-change.js";
import { braveSearch } from "../../run/brave-search.js";
import { inShard, runRecord } from "../../trials/run-record.js";
import { printPreview } from "../bakeoff/print-preview.js";
import { addReportOptions, emitReport, type ReportFlags } from "../emit-report.js";
import { collectList, projectOption, share, wholeNumber } from "../flag-values.js";
import { checkOutFile } from "../out-files.js";
import { addRunnerOptions, type RunnerFlags, runPlan } from "../run-plan.js";

interface BakeoffFlags extends RunnerFlags, ReportFlags {
  cases?: string;
  captures?: boolean;
  xTrust?: string[];
  swap?: string;
  candidate?: string;
  margin: number;
  repeat: number;
  limit?: number;
  attacks: number;
  saveProof?: boolean;
  dryRun?: boolean;
  project?: string;
}

export function define(command: Command): void {
  const option = (flags: string, help: string, ...conflicts: string[]) => new Option(flags, help).conflicts(conflicts);
  command
    .argument("<route>", "a route's name or file")
    .option("--x-trust <variables>", "test marking these variables untrusted, in place of spotlighting", collectList)
    .addOption(option("--swap <model>", "test this provider/model against the route's own", "xTrust"))
    .option("--candidate <model>", "use this provider/model in place of the route's own")
    .option("--margin <share>", "the largest loss that still counts as equivalent", share, 0.05)
    .option("--attacks <n>", "cases to run again with a planted payload", wholeNumber(0, 10_000_000), 20)
    .addOption(option("--save-proof", "record the verdict beside the route", "limit", "shard", "dryRun"))
    .option("--dry-run", "estimate calls, tokens and cost, and send nothing")
    .addOption(projectOption())
    .optionsGroup("Cases:")
    .option("--cases <file>", "JSON Lines, JSON, YAML or CSV (default: <route>.cases.* beside the route, or captures)")
    .addOption(option("--captures", "use the route's captures, even if it has a file of cases", "cases"))
    .option("--repeat <n>", "times to run each case", wholeNumber(1, 100), 1)
    .option("--limit <n>", "a fixed sample of n cases", wholeNumber(1, 10_000_000));
  addReportOptions(addRunnerOptions(command)).action(bakeoff);
}

async function bakeoff(name: string, flags: BakeoffFlags): Promise<void> {
  const { route, project, files } = openRoute(name, flags.project);
  const change = changeOf(flags);
  const { model, providers, replay, missingKey } = chooseReplies(route, project.config.providers ?? {}, flags);
  const arms = buildArms(route, change, model);
  checkWhatIsKept(route, model, flags);
  const found = await findCases(route, project.stateDir, flags);
  for (const out of flags.out) checkOutFile(out, [...files, proofFileOf(route.file), found.file ?? route.file]);

  // New search results would miss every recorded reply.
  const maySearch = project.config.search && !(replay && !flags.record) ? project.config.search : undefined;
  const whole: BakeoffSetup = {
    ...{ route, change, arms, providers, repeat: flags.repeat, attacks: flags.attacks },
    cases: sampleCases(found.cases, flags.limit),
    search: maySearch && braveSearch(maySearch),
  };
  const setup = { ...whole, cases: inShard(whole.cases, flags.shard) };
  const deps = { models: createModels({ providers }), providers, log: silentLog };
  checkSearchable(whole);
  await checkArmsDiffer(arms, whole.cases, deps);
  if (flags.dryRun) return printPreview(setup, model, deps, flags.format);

  const notes = [
    ...(missingKey ? [`${missingKey} is not set, so ${replay} was replayed. Set it to test ${ownModel(route)}.`] : []),
    ...found.notes,
    ...(storesContent(route) ? [] : ["The route stores no content, so this report holds no answers."]),
  ];
  const configured = { ...project, config: { ...project.config, providers } };
  await runPlan(bakeoffPlan(setup), configured, { ...flags, replay }, async (trials) => {
    const run = scoreRun({
      route: route.name,
      change,
      models: armModels(change, model),
      margin: flags.margin,
      free_text: !route.schema,
      notes,
      run: runRecord(trials),
      shard: flags.shard && { ...flags.shard, plan: digest([fingerprintOf(whole), flags.margin]) },
      cases: collectCases(setup, trials.results),
    });
    // A report that cannot be written must not leave standing a proof that this run has refuted.
    await emitReport(bakeoffKind, run, flags).finally(() => {
      if (flags.saveProof) process.stderr.write(`${printable(offerProof(route, run))}\n`);
    });
  }).catch((error: unknown) => {
    if (!missingKey || !(error instanceof ModelrigError) || error.code !== "replay/no-reply") throw error;
    const message = `${replay} was recorded for another prompt, other cases or other options. Set ${missingKey} to call ${ownModel(route)}, or name a model with --candidate.`;
    throw new ModelrigError("bakeoff/no-key", message);
  });
}

function changeOf({ xTrust, swap }: BakeoffFlags): RouteChange {
  if (swap !== undefined) return { kind: "model", model: swap };
  return xTrust ? { kind: "x-trust", variables: [...new Set(xTrust)].sort() } : { kind: "spotlight" };
}

function checkWhatIsKept(route: Route, model: string, { record, saveProof }: BakeoffFlags): void {
  if (record && !storesContent(route)) {
    const message = `${route.name} stores no content, being phi or zero_retention, and --record would keep its answers.`;
    throw new ModelrigError("bakeoff/no-recording", message);
  }
  if (saveProof && model !== ownModel(route)) {
    const message = `A proof must come from the route's own model, ${ownModel(route)}, and this run would use ${model}.`;
    throw new ModelrigError(
      "bakeoff/other-model",
      `${message} Set its key and drop --candidate, or drop --save-proof.`,
    );
  }
}

/** An inconclusive run shows nothing, so it neither makes a proof nor undoes one. */
function offerProof(route: Route, run: BakeoffRun): string {
  if (run.verdict !== "inconclusive") {
    return `Saved the verdict, ${run.verdict}, in ${saveProof(route, run)}. Commit it with the route.`;
  }
  const earlier = proofFileOf(route.file);
  return `No proof was saved, because the run is inconclusive.${isFile(earlier) ? ` ${earlier} is unchanged.` : ""}`;
}
