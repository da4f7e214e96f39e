import { lstatSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Command } from "commander";
import { printable } from "../../base/text.js";
import { writeError, writeFileWhole } from "../../files/write-file.js";
import { CONFIG_NAMES, configFileIn, DEFAULT_PROJECT } from "../../project/load-project.js";
import { starterFiles } from "../init/starter-files.js";
import { print } from "../output.js";

const NEXT_COMMANDS = [
  "modelrig validate --strict           # check the route",
  "modelrig eval modelrig/datasets      # measure the guards on labelled cases",
  "modelrig simulate modelrig/sims      # replay attacks on an agent, unguarded beside guarded",
  "modelrig bakeoff earnings.brief      # compare legacy grounding with spotlight",
];

export function define(command: Command): void {
  command.argument("[folder]", "where to put the modelrig/ folder", ".").action((folder: string) => {
    const project = join(folder, DEFAULT_PROJECT);
    const config = configFileIn(project);
    for (const [name, content] of Object.entries(starterFiles())) {
      const file = config && CONFIG_NAMES.includes(name) ? config : join(project, name);
      printLine(writeIfAbsent(file, content) ? `wrote ${file}` : `kept  ${file}, which already exists`);
    }
    const steps = resolve(folder) === resolve() ? NEXT_COMMANDS : [`cd ${shellWord(folder)}`, ...NEXT_COMMANDS];
    printLine("");
    printLine("Next, with no key needed:");
    for (const step of steps) printLine(`  ${step}`);
  });
}

function printLine(line: string): void {
  print(`${printable(line)}\n`);
}

function writeIfAbsent(file: string, content: string): boolean {
  try {
    if (lstatSync(file, { throwIfNoEntry: false })) return false;
  } catch (error) {
    throw writeError(file, error);
  }
  // A file that a kill or a full disk cut short would be kept by the next `init`.
  writeFileWhole(file, content);
  return true;
}

function shellWord(path: string): string {
  const unlikeAFlag = path.startsWith("-") ? `./${path}` : path;
  return /^[\w./-]+$/.test(path) ? unlikeAFlag : `'${unlikeAFlag.replaceAll("'", "'\\''")}'`;
}
