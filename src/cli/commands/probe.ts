import type { Command } from "commander";
import { printable } from "../../base/text.js";
import { type Probe, probeGuards } from "../../guard/probe.js";
import { loadProject } from "../../project/load-project.js";
import { formatJson } from "../../report/escape.js";
import { formatDuration, formatUsage } from "../../report/format.js";
import { formatOption, projectOption } from "../flag-values.js";
import { moderatorOption } from "../moderator-option.js";
import { coloursFor, EXIT, print, printError } from "../output.js";

interface ProbeFlags {
  model?: string;
  format: "text" | "json";
  project?: string;
}

export function define(command: Command): void {
  command
    .addOption(moderatorOption())
    .addOption(formatOption())
    .addOption(projectOption())
    .action(async ({ model, format, project }: ProbeFlags) => {
      const { config } = loadProject(project);
      const probe = await probeGuards({ ...config, moderator: model ?? config.moderator });
      print(format === "json" ? formatJson(probe) : `${probeText(probe)}\n`);
      if (probe.error) printError(probe.error);
      process.exitCode = probe.status === "error" ? EXIT.couldNotRun : EXIT[probe.status];
    });
}

function probeText({ moderator, status, summary, checks, switched_off, usage }: Probe): string {
  const chalk = coloursFor("stdout");
  const paints = { passed: chalk.green, failed: chalk.red, error: chalk.red, inconclusive: chalk.yellow };
  const marks = { passed: "✓", failed: "✗", inconclusive: "?" };
  return [
    `${paints[status].bold(status.toUpperCase())}  ${printable(moderator)}: ${summary}`,
    ...checks.flatMap(({ guard, sample, status: mark, outcome, stage1_ms, problem }) => [
      `${paints[mark](marks[mark])} ${guard}, ${sample}: ${outcome}, stage 1 in ${formatDuration(stage1_ms)}`,
      ...(problem ? [`    ${problem}`] : []),
    ]),
    ...switched_off.map((guard) => `${chalk.yellow("!")} ${guard} is switched off, and was not checked`),
    ...(usage.calls > 0 ? [chalk.dim(formatUsage(usage))] : []),
  ].join("\n");
}
