import { isAbsolute, join, resolve, sep } from "node:path";
import { pathToFileURL } from "node:url";
import type { ChalkInstance } from "chalk";
import manifest from "../../../package.json" with { type: "json" };
import { groupBy } from "../../base/collections.js";
import { digest } from "../../base/digest.js";
import type { Diagnostic } from "../../base/errors.js";
import { printable } from "../../base/text.js";
import { defuseLogCommands, formatJson } from "../../report/escape.js";
import { counted } from "../../report/format.js";
import { formatDiagnostic } from "../../report/terminal/format-diagnostic.js";
import { findRepositoryRoot } from "../git.js";
import type { ConfigResult, FileResult, RouteResult, Validation } from "./check-files.js";

const UNMET = { mask: "mask≥redact", zero_retention_or_sidecar: "zero_retention or sidecar" };
const NEVER_MASKED = [
  "what guardTools, an adapter, `proxy` or `hook` passes to your own model",
  "saved conversations and the hook's journal, on this disk",
];
const INDENT = " ".repeat(6);
const WIDTH = 100;

/** Routes first and problems last, so that what needs mending stays on the screen. */
export function renderText(validation: Validation, chalk: ChalkInstance): string {
  const heading = ({ ok, file, omitted }: FileResult, name?: string | null) => {
    const label = name ? `${chalk.bold(printable(name))}  ${chalk.dim(printable(file))}` : printable(file);
    return `${ok ? chalk.green("ok  ") : chalk.red.bold("FAIL")}  ${label}${omitted ? ` (${omitted} more problems not shown)` : ""}`;
  };
  const files = [
    ...validation.configs.flatMap((config) => [heading(config), ...describeMasks(config)]),
    ...validation.routes.flatMap((route) => [heading(route, route.route), ...describePosture(route, chalk)]),
  ];
  const problems = allDiagnostics(validation).map((diagnostic) => formatDiagnostic(diagnostic, chalk));
  const summary = (validation.ok ? chalk.green : chalk.red).bold(summarise(validation));
  return `${[defuseLogCommands(files.join("\n")), ...problems, summary].filter(Boolean).join("\n\n")}\n`;
}

function summarise(validation: Validation): string {
  const { ok, routes, configs, skipped } = validation;
  const diagnostics = allDiagnostics(validation);
  const errors = diagnostics.filter(({ severity }) => severity === "error").length;
  const counts = [
    counted(routes.length, "route"),
    counted(errors, "error"),
    counted(diagnostics.length - errors, "advisory", "advisories"),
  ];
  const names = skipped.length <= 3 ? defuseLogCommands(`: ${printable(skipped.join(", "))}`) : ".";
  const skips = skipped.length > 0 ? ` Skipped ${counted(skipped.length, "unrelated file")}${names}` : "";
  if (routes.length + configs.length === 0) return `No route is affected.${skips}`;
  const verdict = ok ? "Passed" : errors > 0 ? "Failed" : "Failed under --strict";
  return `${verdict}: ${counts.join(", ")}.${skips}`;
}

function describeMasks({ masks }: ConfigResult): string[] {
  if (!masks) return [];
  const state = (detectors: string[]) =>
    detectors.length > 0 ? `masked with ${printable(detectors.join(", "))}` : "not masked";
  const where = masks.agent.length > 0 ? " in runAgent and `modelrig agent`" : "";
  return [
    `remote moderator: ${state(masks.moderator)} · agent's model: ${state(masks.agent)}${where}`,
    ...wrapList("not masked", NEVER_MASKED),
  ].map((line) => INDENT + line);
}

function describePosture({ posture }: RouteResult, chalk: ChalkInstance): string[] {
  if (!posture) return [];
  const answer = (name: string, holds: boolean) => `${name} ${holds ? "yes" : "no"}`;
  const answers = [
    answer("mask≥redact", posture.mask),
    answer("zero_retention", posture.zero_retention),
    answer("sidecar", posture.sidecar),
  ];
  const unmet = posture.unmet.map((name) => UNMET[name]).join("; ");
  const gate = unmet ? chalk.red(`unmet: ${unmet}`) : "met";
  const lines = [`phi posture: ${answers.join(" · ")} (${posture.phi ? gate : "not a phi route"})`];
  const modes = `screen: ${posture.screen_mode} · mask: ${posture.mask_mode}`;
  if (posture.mask) {
    const verb = posture.mask_mode === "block" ? "blocked" : "masked";
    lines.push(
      modes,
      ...wrapList(`${verb} when found`, posture.masked),
      ...wrapList(`partly ${verb}`, posture.partly_masked),
      ...wrapList(`not ${verb}`, posture.not_masked),
    );
  } else {
    lines.push(`${modes}, so no identifier class is masked`);
  }
  return lines.map((line) => INDENT + line);
}

function wrapList(label: string, items: readonly string[]): string[] {
  const lines = [`${label}:`];
  for (const [index, item] of items.entries()) {
    const text = index < items.length - 1 ? `${item};` : item;
    if (`${INDENT}${lines.at(-1)} ${text}`.length > WIDTH) lines.push(`  ${text}`);
    else lines[lines.length - 1] += ` ${text}`;
  }
  return items.length > 0 ? lines : [];
}

/** Each problem once: routes that share a prompt or a schema share its problems. */
function allDiagnostics({ configs, routes }: Validation): Diagnostic[] {
  const all = [...configs, ...routes].flatMap(({ diagnostics }) => diagnostics);
  const identity = ({ file, line, column, code, message }: Diagnostic) =>
    [file, line, column, code, message].join("\0");
  return [...new Map(all.map((diagnostic) => [identity(diagnostic), diagnostic])).values()];
}

/** GitHub reads a path from the repository's top folder, whatever folder the step ran in. */
function diagnosticsInRepository(validation: Validation): Diagnostic[] {
  const root = join(findRepositoryRoot(), sep);
  return allDiagnostics(validation).map((diagnostic) => {
    const path = resolve(diagnostic.file);
    return path.startsWith(root) ? { ...diagnostic, file: path.slice(root.length) } : diagnostic;
  });
}

/** For tools that show one text beside a line. */
function fullMessage({ message, why, fix }: Diagnostic): string {
  return [message, ...(why ? [`why: ${why}`] : []), `fix: ${fix}`].join("\n");
}

const escapeData = (text: string) =>
  defuseLogCommands(printable(text, { keepLines: true }).replace(/[%\n]/g, encodeURIComponent));
const escapeProperty = (text: string) => escapeData(text).replace(/[:,]/g, encodeURIComponent);

/** Workflow commands, which GitHub Actions shows beside the lines of a pull request. */
export function renderGithub(validation: Validation): string {
  const commands = diagnosticsInRepository(validation).map((diagnostic) => {
    const { severity, code, file, line, column, length = 1 } = diagnostic;
    const columns = column ? `,col=${column},endColumn=${column + length}` : "";
    const place = `file=${escapeProperty(file.replaceAll(sep, "/"))},line=${line}${columns}`;
    return `::${severity} ${place},title=${escapeProperty(code)}::${escapeData(fullMessage(diagnostic))}`;
  });
  return `${[...commands, summarise(validation)].join("\n")}\n`;
}

const toUri = (file: string) =>
  isAbsolute(file) ? pathToFileURL(file).href : file.split(sep).map(encodeURIComponent).join("/");

/** In a SARIF message, braces mark placeholders and brackets mark links. */
const literal = (text: string) => text.replace(/[{}]/g, "$&$&").replace(/[[\]]/g, "\\$&");

/** SARIF 2.1.0, with the fields that GitHub code scanning asks for. */
export function renderSarif(validation: Validation): string {
  const diagnostics = diagnosticsInRepository(validation);
  const rules = [...groupBy(diagnostics, ({ code }) => code)].map(([id, [example]]) => ({
    id,
    shortDescription: { text: id.replace("/", ": ").replaceAll("-", " ") },
    fullDescription: { text: literal(example?.why ?? "The file cannot be read.") },
    help: { text: `Each result says how to mend it. modelrig's docs/validate.md describes ${id}.` },
    defaultConfiguration: { level: example?.severity },
  }));

  const occurrences = new Map<string, number>();
  const results = diagnostics.map((diagnostic) => {
    const { severity, code, message, file, line, column, length = 1 } = diagnostic;
    // No line number, so that an alert survives edits above it.
    const identity = digest([toUri(file), code, message]);
    occurrences.set(identity, (occurrences.get(identity) ?? 0) + 1);
    const region = { startLine: line, ...(column && { startColumn: column, endColumn: column + length }) };
    return {
      ruleId: code,
      level: severity,
      message: { text: literal(fullMessage(diagnostic)) },
      locations: [{ physicalLocation: { artifactLocation: { uri: toUri(file) }, region } }],
      partialFingerprints: { primaryLocationLineHash: `${identity}:${occurrences.get(identity)}` },
    };
  });

  const run = {
    tool: { driver: { name: "modelrig", version: manifest.version, rules } },
    columnKind: "utf16CodeUnits",
    results,
  };
  const log = { $schema: "https://json.schemastore.org/sarif-2.1.0.json", version: "2.1.0", runs: [run] };
  return formatJson(log);
}
