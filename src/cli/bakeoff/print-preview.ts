import type { BakeoffSetup } from "../../bakeoff/arms.js";
import { armModels } from "../../bakeoff/arms.js";
import { previewCost } from "../../bakeoff/bakeoff.js";
import { ARMS } from "../../bakeoff/bakeoff-run.js";
import { lacksSearch } from "../../bakeoff/run-pair.js";
import { printable } from "../../base/text.js";
import { counted, formatUsage } from "../../report/format.js";
import type { RunDeps } from "../../run/route-call.js";
import type { Format } from "../out-files.js";
import { print } from "../output.js";

export async function printPreview(setup: BakeoffSetup, model: string, deps: RunDeps, format: Format): Promise<void> {
  const usage = await previewCost(setup, deps);
  const models = armModels(setup.change, model);
  const searches = setup.cases.filter((each) => lacksSearch(setup.route, each)).length;
  const lines = [
    `${setup.route.name}: ${counted(setup.cases.length, "case")}`,
    ...ARMS.map((arm) => `  ${arm === "legacy" ? "before" : "after "} (${models[arm]}): ${formatUsage(usage[arm])}`),
    ...(searches > 0 ? [`  and ${counted(searches, "search", "searches")}, whose results are not counted`] : []),
    "Nothing was sent to a model. Tokens are estimated on the high side, without retries, caching or thinking.",
  ];
  const json = { kind: "bakeoff-preview", version: 1, cases: setup.cases.length, searches, models, usage };
  const text = lines.map((line) => printable(line)).join("\n");
  print(`${format === "json" ? JSON.stringify(json, null, 2) : text}\n`);
}
