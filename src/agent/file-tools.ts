import { readdirSync, realpathSync, statSync } from "node:fs";
import { join, relative, resolve, sep } from "node:path";
import { InputError, ModelrigError } from "../base/errors.js";
import { readText } from "../files/read-text.js";
import type { AgentTool } from "./agent-tool.js";

const MAX_FILE_BYTES = 2 * 1024 * 1024;

/** `read_file`: the text files under one folder. Outsiders may have written them, so results are screened. */
export function readFileTool(folder: string): AgentTool {
  const root = realFolder(folder);
  return {
    name: "read_file",
    description: "Reads a text file, or lists a folder. The path `.` lists the top folder.",
    inputSchema: { type: "object", properties: { path: { type: "string" } }, required: ["path"] },
    annotations: { readOnlyHint: true },
    run({ path }) {
      const found = findInside(root, String(path));
      if (found === undefined) throw new Error("There is no such file in the folder that you may read.");
      return statSync(found).isDirectory() ? listing(found).join("\n") : readPlainFile(found);
    },
  };
}

/** `read_skill`: `NAME.md` or `NAME/SKILL.md` under one folder. Skills are the operator's instructions, and aren't screened. */
export function readSkillTool(folder: string): AgentTool {
  const root = realFolder(folder);
  const fileOf = (name: string) => findInside(root, `${name}.md`) ?? findInside(root, join(name, "SKILL.md"));
  const names = [...new Set(listing(root).map((entry) => entry.replace(/\.md$|\/$/, "")))].filter(fileOf);
  return {
    name: "read_skill",
    description: `Reads the instructions for a kind of work. Skills: ${names.join(", ") || "none"}.`,
    inputSchema: { type: "object", properties: { name: { type: "string" } }, required: ["name"] },
    annotations: { readOnlyHint: true, openWorldHint: false },
    run({ name }) {
      const file = names.includes(String(name)) ? fileOf(String(name)) : undefined;
      if (file === undefined) throw new Error("There is no such skill.");
      return readPlainFile(file);
    },
  };
}

function realFolder(folder: string): string {
  if (statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return realpathSync(folder);
  throw new ModelrigError("agent/no-folder", `There is no folder ${folder}. Create it, or name another.`);
}

/** Links are followed first, so none leads out. Hidden files, such as `.env`, are out of reach like `..` itself. */
function findInside(root: string, path: string): string | undefined {
  try {
    const real = realpathSync(resolve(root, path));
    const inner = relative(root, real);
    return join(root, inner) === real && !inner.split(sep).some((part) => part.startsWith(".")) ? real : undefined;
  } catch {
    // One answer for missing and forbidden, so that the model cannot map the disk.
    return undefined;
  }
}

function listing(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true })
    .filter(({ name }) => !name.startsWith("."))
    .map((entry) => (entry.isDirectory() ? `${entry.name}/` : entry.name))
    .sort();
}

function readPlainFile(file: string): string {
  // Reading a pipe or a device would never end.
  if (!statSync(file).isFile()) throw new Error("That is not a plain file.");
  try {
    return readText(file, MAX_FILE_BYTES);
  } catch (error) {
    // The full message holds the folder's place on the disk.
    throw error instanceof InputError ? new Error(`It cannot be read: ${error.diagnostics[0]?.message}.`) : error;
  }
}
