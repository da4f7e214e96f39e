import { fieldsOf } from "../../base/json.js";
import type { Effect } from "../../session/holds.js";
import type { ToolTraits } from "../../session/tool-traits.js";
import { browsing, type Scene, visiting, writingTo } from "./effects.js";
import { running } from "./shell-effects.js";

const READ = { readOnlyHint: true };
const READERS = new Set([
  "Read",
  "Glob",
  "Grep",
  "LS",
  "LSP",
  "NotebookRead",
  "WebSearch",
  "Task",
  "Agent",
  "BashOutput",
  "TaskOutput",
  "ReadMcpResource",
  "ListMcpResources",
]);
const EDITORS = new Set(["Edit", "MultiEdit", "Write", "NotebookEdit"]);
/** The client's own bookkeeping. Their results hold the model's words, the person's or the operator's. */
const BOOKKEEPING =
  /^(?:TodoWrite|Task(?:Create|Get|Update|List|Stop)|Kill(?:Shell|Bash)|(?:Enter|Exit)PlanMode|AskUserQuestion|Skill|ToolSearch)$/;

/** What one of Claude Code's tools is to the guards. Any other, such as an MCP server's, is judged by its name. */
export function describeTool(name: string): ToolTraits {
  if (BOOKKEEPING.test(name)) return { name, annotations: { ...READ, openWorldHint: false } };
  if (READERS.has(name) || name === "WebFetch") return { name, annotations: READ };
  return EDITORS.has(name) ? { name, annotations: { readOnlyHint: false, openWorldHint: false } } : { name };
}

/** What a call of a built-in tool, or a browser's visit, does beyond the project. */
export function listEffects(name: string, args: unknown, scene: Scene): Effect[] | undefined {
  const { url, command, file_path: file, notebook_path: notebook } = fieldsOf(args);
  if (name === "WebFetch") return visiting(String(url), scene);
  if (/^mcp__.{1,200}_navigate$/.test(name) && url) return browsing(String(url), scene);
  if (EDITORS.has(name)) return writingTo(String(file ?? notebook), scene);
  if (name === "Bash" || name === "Monitor") return running(String(command), scene);
  return READERS.has(name) ? [] : undefined;
}
