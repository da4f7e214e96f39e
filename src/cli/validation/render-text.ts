import type { ChalkInstance } from "chalk";
import { printable } from "../../core/printable.js";
import type { FileResult, RouteResult, Validation } from "../../route/validate/validate-files.js";
import { formatDiagnostic } from "../format-diagnostic.js";
import { allDiagnostics } from "./all-diagnostics.js";

const UNMET = { mask: "mask≥redact", zero_retention_or_sidecar: "zero_retention or sidecar" };
const INDENT = " ".repeat(6);
const WIDTH = 100;

/** Routes first and problems last, so that what needs mending stays on the screen. */
export function renderText(validation: Validation, chalk: ChalkInstance): string {
  const heading = ({ ok, file, omitted }: FileResult, name?: string | null) => {
    const label = name ? `${chalk.bold(printable(name))}  ${chalk.dim(printable(file))}` : printable(file);
    return `${ok ? chalk.green("ok  ") : chalk.red.bold("FAIL")}  ${label}${omitted ? ` (${omitted} more problems not shown)` : ""}`;
  };
  const files = [
    ...validation.configs.map((config) => heading(config)),
    ...validation.routes.flatMap((route) => [heading(route, route.route), ...describePosture(route, chalk)]),
  ];
  const problems = allDiagnostics(validation).map((diagnostic) => formatDiagnostic(diagnostic, chalk));
  const summary = (validation.ok ? chalk.green : chalk.red).bold(summarise(validation));
  return `${[files.join("\n"), ...problems, summary].filter(Boolean).join("\n\n")}\n`;
}

export function summarise(validation: Validation): string {
  const { ok, routes, configs, skipped } = validation;
  const diagnostics = allDiagnostics(validation);
  const errors = diagnostics.filter(({ severity }) => severity === "error").length;
  const count = (number: number, one: string, many = `${one}s`) => `${number} ${number === 1 ? one : many}`;
  const counts = [
    count(routes.length, "route"),
    count(errors, "error"),
    count(diagnostics.length - errors, "advisory", "advisories"),
  ];
  const names = skipped.length <= 3 ? `: ${printable(skipped.join(", "))}` : ".";
  const skips = skipped.length > 0 ? ` Skipped ${count(skipped.length, "unrelated file")}${names}` : "";
  if (routes.length + configs.length === 0) return `No route is affected.${skips}`;
  const verdict = ok ? "Passed" : errors > 0 ? "Failed" : "Failed under --strict";
  return `${verdict}: ${counts.join(", ")}.${skips}`;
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
