import { resolve } from "node:path";
import type { Command } from "commander";
import { printable } from "../../base/text.js";
import { writeStarterProject } from "../../project/starter-project.js";
import { print } from "../output.js";

const NEXT_COMMANDS = [
  "modelrig validate --strict           # check the route",
  "modelrig eval modelrig/datasets      # measure the guards on labelled cases",
  "modelrig simulate modelrig/sims      # replay attacks on an agent, unguarded beside guarded",
  "modelrig bakeoff earnings.brief      # compare legacy grounding with spotlight",
  "modelrig run patient.letter --input modelrig/routes/patient.letter.input.json --replay modelrig/routes/patient.letter.recording.jsonl # a letter to someone whose name the model never saw",
];

export function define(command: Command): void {
  command.argument("[folder]", "where to put the modelrig/ folder", ".").action((folder: string) => {
    for (const { file, isNew } of writeStarterProject(folder)) {
      printLine(isNew ? `wrote ${file}` : `kept  ${file}, which already exists`);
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

function shellWord(path: string): string {
  const unlikeAFlag = path.startsWith("-") ? `./${path}` : path;
  return /^[\w./-]+$/.test(path) ? unlikeAFlag : `'${unlikeAFlag.replaceAll("'", "'\\''")}'`;
}
