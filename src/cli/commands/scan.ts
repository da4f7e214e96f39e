import { type Command, InvalidArgumentError, Option } from "commander";
import { ModelrigError } from "../../base/errors.js";
import { DEFAULT_TIERS, type Source } from "../../base/screen-policy.js";
import { didYouMean } from "../../base/suggest.js";
import { PHI_PACK, resolveDetectors } from "../../detect/catalog.js";
import { detect } from "../../detect/detect.js";
import { DEFAULT_THRESHOLD, type Finding } from "../../detect/detector.js";
import { RULE_IDS } from "../../detect/patterns/rules/pack.js";
import { Placeholders } from "../../detect/placeholders.js";
import { BUILTIN_DETECTORS } from "../../detect/run-detectors.js";
import { formatJson } from "../../report/escape.js";
import { amount, collectList, formatOption } from "../flag-values.js";
import { coloursFor, EXIT, print } from "../output.js";
import { formatScan, placeFindings, type ScanResult } from "../scan/format-scan.js";
import { readInputs } from "../scan/read-inputs.js";
import { addSidecarOptions, type SidecarFlags, sidecarOf } from "../sidecar-flags.js";

interface ScanFlags extends SidecarFlags {
  detectors?: string[];
  threshold: number;
  source: Source;
  except?: string[];
  format: "text" | "json";
  mask?: boolean;
}

const DEFAULT_DETECTORS = [...BUILTIN_DETECTORS, "safe-harbor@v1"];

export function define(command: Command): void {
  command
    .argument("[paths...]", "UTF-8 files, folders, or - for standard input (the default in a pipe)")
    .option(
      "--detectors <ids>",
      `detector and pack ids (default: ${DEFAULT_DETECTORS.join(",")}; with --mask, ${PHI_PACK})`,
      collectList,
    )
    .option("--threshold <confidence>", "report findings from this confidence up", confidence, DEFAULT_THRESHOLD)
    .addOption(
      new Option("--source <source>", "where the text comes from")
        .choices(Object.keys(DEFAULT_TIERS))
        .default("tool_result"),
    )
    .option("--except <rules>", "pattern rules to skip", ruleIds)
    .addOption(formatOption())
    .addOption(
      new Option("--mask", "print the text with its identifiers replaced by placeholders").conflicts([
        "format",
        "threshold",
      ]),
    );
  addSidecarOptions(command).action((paths: string[], flags: ScanFlags) => {
    if (paths.length === 0 && process.stdin.isTTY) command.error("error: name a file or a folder, or pipe text in");
    return (flags.mask ? printMasked : printFindings)(paths.length > 0 ? paths : ["-"], flags);
  });
}

async function printFindings(paths: string[], flags: ScanFlags): Promise<void> {
  const { threshold } = flags;
  const find = await finder(resolveDetectors(flags.detectors ?? DEFAULT_DETECTORS), flags);
  const result: ScanResult = { kind: "scan", version: 1, threshold, files_scanned: 0, findings: [], unscanned: [] };
  for await (const input of readInputs(paths)) {
    if ("error" in input) {
      result.unscanned.push({ file: input.file, reason: input.error.diagnostics[0]?.message ?? input.error.code });
      continue;
    }
    result.files_scanned++;
    const findings = (await find(input.text)).filter((finding) => finding.confidence >= threshold);
    for (const finding of placeFindings(input.file, input.text, findings)) result.findings.push(finding);
  }
  print(flags.format === "json" ? formatJson(result) : formatScan(result, coloursFor("stdout")));
  if (result.findings.length > 0) process.exitCode = EXIT.failed;
  else if (result.unscanned.length > 0) process.exitCode = EXIT.inconclusive;
}

async function printMasked(paths: string[], flags: ScanFlags): Promise<void> {
  const entries = resolveDetectors(flags.detectors ?? [PHI_PACK]).filter(({ kind }) => kind === "pii");
  if (entries.length === 0 && !flags.sidecar) {
    throw new ModelrigError("mask/no-detector", "--mask needs a PII detector: add phi@v1 to --detectors.");
  }
  const find = await finder(entries, flags);
  const placeholders = new Placeholders();
  // Held back until every input is masked, so that a failure leaves no partial copy in a pipe.
  const outputs: string[] = [];
  for await (const input of readInputs(paths)) {
    if ("error" in input) throw input.error;
    outputs.push((input.hasBom ? "\ufeff" : "") + placeholders.replace(input.text, await find(input.text)));
  }
  for (const output of outputs) print(output);
}

async function finder(entries: readonly { id: string }[], flags: ScanFlags) {
  const { source, except } = flags;
  const detectors = entries.map(({ id }) => id);
  const sidecar = await sidecarOf(flags);
  return async (text: string): Promise<Finding[]> => {
    const findings = await detect(text, { detectors, source, except });
    if (!sidecar) return findings;
    const spans = await sidecar.scan(text, { source, tier: DEFAULT_TIERS[source] });
    return findings.concat(spans.map((span) => ({ detector: sidecar.id, ...span })));
  };
}

function confidence(text: string): number {
  if (amount(text) <= 1) return Number(text);
  throw new InvalidArgumentError("Give a confidence from 0 to 1.");
}

function ruleIds(text: string, earlier?: string[]): string[] {
  const ids = collectList(text, earlier);
  const unknown = ids.find((id) => !RULE_IDS.includes(id));
  if (unknown === undefined) return ids;
  throw new InvalidArgumentError(`There is no rule \`${unknown}\`: ${didYouMean(unknown, RULE_IDS)}`);
}
