import { existsSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { writeFileWhole } from "../files/write-file.js";
import { counted } from "../report/format.js";
import { SCENARIO_VERSION } from "./scenario-schema.js";

const MAX_STEM_CHARS = 200;

/** Writes a file for each scenario, and says what it did. A file that exists may have been edited, so it is kept. */
export function writeScenarios(scenarios: readonly { name: string }[], folder: string): string {
  // A server or a trace chooses the names, so they must not be able to leave the folder.
  const fileFor = (name: string) =>
    join(folder, `${name.replace(/^\.|[^\p{L}\p{N}_.-]/gu, "-").slice(-MAX_STEM_CHARS)}.yaml`);
  const byFile = new Map(scenarios.map((scenario) => [fileFor(scenario.name), scenario]));
  const fresh = [...byFile].filter(([file]) => !existsSync(file));
  for (const [file, { name, ...rest }] of fresh) {
    const options = { aliasDuplicateObjects: false, lineWidth: 120 };
    writeFileWhole(file, stringify({ version: SCENARIO_VERSION, name, ...rest }, options));
  }
  const kept = byFile.size - fresh.length;
  const keeping = kept > 0 ? ` Left alone: ${counted(kept, "file")} already there.` : "";
  return `Wrote ${counted(fresh.length, "scenario")} to ${folder}.${keeping}`;
}
