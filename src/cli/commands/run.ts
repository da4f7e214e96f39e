import { Chalk, type ChalkInstance } from "chalk";
import type { Command } from "commander";
import { ModelrigError } from "../../base/errors.js";
import { silentLog } from "../../base/log.js";
import { writeFileWhole } from "../../files/write-file.js";
import { projectFor } from "../../project/load-project.js";
import { defuseLogCommands, formatJson } from "../../report/escape.js";
import { createRig, type Rig, type RigRunOptions } from "../../run/create-rig.js";
import { type CallFiles, readCallFiles } from "../../run/read-call-files.js";
import { openRecordedRun, type RecordingFiles } from "../../run/recorded-run.js";
import { RouteError } from "../../run/route-error.js";
import type { RunResult } from "../../run/run-route.js";
import type { FailureKind, RunMeta } from "../../store/inference.js";
import { collect, formatOption, projectOption } from "../flag-values.js";
import { formatAnswer, formatMeta, formatPreview } from "../format-run.js";
import { checkOutFile, formatOf } from "../out-files.js";
import { coloursFor, EXIT, print, printError } from "../output.js";
import { readInputs } from "../scan/read-inputs.js";
import { onStopSignal } from "../stop-signal.js";

interface RunFlags extends CallFiles, RecordingFiles {
  candidate?: string;
  runId?: string;
  dryRun?: boolean;
  format: "text" | "json";
  out?: string[];
  project?: string;
}

/** A call's end, ready to print. */
interface Ending {
  json: unknown;
  text(chalk: ChalkInstance): string;
  meta: RunMeta;
  citations?: RunResult["citations"];
  error?: RouteError;
}

const EXIT_BY_KIND: Record<FailureKind, number> = {
  blocked: EXIT.failed,
  invariant_violation: EXIT.failed,
  canary_leaked: EXIT.failed,
  quarantined: EXIT.failed,
  schema_invalid: EXIT.failed,
  refusal: EXIT.failed,
  too_long: EXIT.couldNotRun,
  misconfigured: EXIT.couldNotRun,
  provider_unavailable: EXIT.inconclusive,
  search_unavailable: EXIT.inconclusive,
};

export function define(command: Command): void {
  command
    .argument("<route>", "a route's name or its file")
    .option("--input <file>", "the route's variables, as a JSON or YAML object; - reads JSON from stdin")
    .option("--search <file>", "search results to use in place of a search: a list of {url, title, content}")
    .option("--tool-result <file>", "a tool's output to attach as untrusted text; repeatable", collect)
    .option("--proxy-user <file>", "someone else's message to attach as untrusted text")
    .option("--known <file>", "identifiers that you already know, one a line, to mask in any form")
    .option("--candidate <provider/model>", "call this model in place of the route's candidates")
    .option("--dry-run", "show the masked request, coloured by tier; needs no key")
    .option("--record <file>", "save the model's reply")
    .option("--replay <file>", "use a saved reply in place of the model; needs no key")
    .option("--run-id <id>", "group this call with others in the store")
    .addOption(formatOption())
    .option("--out <file>", "also write the result to a .json or .txt file; repeatable", collect)
    .addOption(projectOption())
    .action(run);
}

async function run(route: string, flags: RunFlags): Promise<void> {
  const { out = [], input, search, toolResult = [], proxyUser, runId } = flags;
  for (const file of out) {
    if (!["json", "text"].includes(formatOf(file))) {
      throw new ModelrigError("report/unknown-format", `\`run\` cannot write ${file}. Use .json or .txt.`);
    }
    checkOutFile(
      file,
      [route, input ?? [], search ?? [], toolResult, proxyUser ?? [], flags.known ?? [], flags.replay ?? []].flat(),
    );
  }
  const given = await readCallFiles(flags, readStdin);
  const project = projectFor(route, flags.project);
  const recorded = flags.record || flags.replay ? openRecordedRun(project, route, flags) : undefined;
  const candidate = flags.candidate ?? recorded?.candidate;
  // The receipt and the error say everything that the log would.
  const rig = createRig({
    project: flags.project,
    stateDir: project.stateDir,
    models: recorded?.models,
    log: silentLog,
  });

  const interrupt = onStopSignal();
  const ending = await call(rig, route, { ...given, candidate, runId, signal: interrupt.signal }, flags).finally(() => {
    interrupt.release();
    recorded?.close();
    return rig.close();
  });

  const render = (format: string, chalk: ChalkInstance) =>
    format === "json" ? formatJson(ending.json) : ending.text(chalk);
  const chalk = coloursFor("stderr");
  print(render(flags.format, coloursFor("stdout")));
  if (flags.format === "text")
    process.stderr.write(defuseLogCommands(formatMeta(ending.meta, ending.citations ?? [], chalk)));
  if (ending.error) {
    printError(ending.error);
    process.exitCode = EXIT_BY_KIND[ending.error.kind];
  }
  for (const file of out) writeFileWhole(file, render(formatOf(file), new Chalk({ level: 0 })));
}

async function readStdin(): Promise<string> {
  for await (const input of readInputs(["-"])) if ("text" in input) return input.text;
  return "";
}

async function call(rig: Rig, route: string, given: RigRunOptions, { dryRun }: RunFlags): Promise<Ending> {
  try {
    if (dryRun) {
      const preview = await rig.preview(route, given);
      return { json: preview, text: (chalk) => defuseLogCommands(formatPreview(preview, chalk)), meta: preview.meta };
    }
    const result = await rig.run(route, given);
    return { json: result, text: () => formatAnswer(result), meta: result.meta, citations: result.citations };
  } catch (error) {
    if (!(error instanceof RouteError)) throw error;
    const { kind, code, message, meta } = error;
    const json = { output: null, tool_calls: [], citations: [], meta, error: { kind, code, message } };
    return { json, text: () => "", meta, error };
  }
}
