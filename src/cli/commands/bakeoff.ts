import { type Command, Option } from "commander";
import { type BakeoffOptions, type BakeoffPreview, bakeoffExperiment, CONFLICTS } from "../../bakeoff/bakeoff.js";
import { BAKEOFF_DEFAULTS } from "../../bakeoff/route-experiment.js";
import { counted, formatUsage } from "../../report/format.js";
import { addReportOptions } from "../emit-report.js";
import { collectList, projectOption, share, stateDirOption, wholeNumber } from "../flag-values.js";
import { addRunnerOptions, type ExperimentFlags, printPreview, runAndReport } from "../run-experiment.js";

export function define(command: Command): void {
  const option = (flags: string, help: string, name: keyof typeof CONFLICTS) =>
    new Option(flags, help).conflicts([...CONFLICTS[name]]);
  command
    .argument("[route]", "a route's name or file (default, with --against: every route that has changed)")
    .addOption(option("--against <file or git ref>", "test the route against that version of it", "against"))
    .option("--x-trust <variables>", "test marking these variables untrusted, in place of spotlighting", collectList)
    .addOption(option("--swap <model>", "test this provider/model against the route's own", "swap"))
    .option("--candidate <model>", "use this provider/model in place of the route's own")
    .option("--fields <names>", "the fields that decide, in cases without `expected`", collectList)
    .option("--until-settled", "take the cases in a random order, and stop once the verdict is settled")
    .option("--margin <share>", "the largest loss that still counts as equivalent", share, BAKEOFF_DEFAULTS.margin)
    .option(
      "--attacks <n>",
      "cases to run again with a planted payload",
      wholeNumber(0, 10_000_000),
      BAKEOFF_DEFAULTS.attacks,
    )
    .addOption(option("--save-proof", "record the verdict beside the route", "saveProof"))
    .option("--dry-run", "estimate calls, tokens and cost, and send nothing")
    .addOption(projectOption())
    .optionsGroup("Cases:")
    .option("--cases <file>", "JSON Lines, JSON, YAML or CSV (default: <route>.cases.* beside the route, or captures)")
    .addOption(option("--captures", "use the route's captures, even if it has a file of cases", "captures"))
    .addOption(stateDirOption())
    .option("--repeat <n>", "times to run each case", wholeNumber(1, 100), 1)
    .option("--limit <n>", "a fixed sample of n cases", wholeNumber(1, 10_000_000));
  addReportOptions(addRunnerOptions(command)).action(bakeoff);
}

async function bakeoff(route: string | undefined, flags: ExperimentFlags<BakeoffOptions>): Promise<void> {
  const experiment = await bakeoffExperiment({ ...flags, route, baseline: undefined });
  if (!flags.dryRun) return runAndReport(experiment, flags);
  const preview = await experiment.preview();
  const lines =
    "routes" in preview
      ? [...preview.routes.flatMap(formatPreview), ...preview.untested.map(({ name, detail }) => `${name}: ${detail}`)]
      : formatPreview(preview);
  const caveat =
    "Nothing was sent to a model. Tokens are estimated on the high side, without retries, caching or thinking.";
  printPreview(preview, [...lines, caveat], flags);
}

function formatPreview({ route, cases, searches, models, usage }: BakeoffPreview): string[] {
  return [
    `${route}: ${counted(cases, "case")}`,
    `  before (${models.legacy}): ${formatUsage(usage.legacy)}`,
    `  after  (${models.spotlight}): ${formatUsage(usage.spotlight)}`,
    ...(searches > 0 ? [`  and ${counted(searches, "search", "searches")}, whose results are not counted`] : []),
  ];
}
