import { ModelrigError } from "../base/errors.js";
import type { JsonSchema } from "../base/json.js";
import type { ToolTraits } from "../session/tool-traits.js";
import { checkTrustMark } from "../session/tool-traits.js";

export interface AgentTool extends ToolTraits {
  description?: string;
  /** Arguments that don't fit it go back to the model, and the tool doesn't run. */
  inputSchema?: JsonSchema;
  /** Returns text, or data that the model gets as JSON. The message of what it throws goes to the model as an error. */
  run(args: Record<string, unknown>, context: { signal: AbortSignal }): unknown;
}

/** Other libraries' names for `inputSchema`. Ignored, they would let a tool run on any arguments. */
const SCHEMA_KEYS = ["input_schema", "parameters", "schema"];

export function toolsByName(tools: readonly AgentTool[]): Map<string, AgentTool> {
  const invalid = (message: string) => new ModelrigError("agent/invalid-tool", message);
  const named = new Map<string, AgentTool>();
  for (const tool of tools) {
    const name = tool?.name;
    if (typeof name !== "string" || name === "") throw invalid("Each tool needs a `name`.");
    if (named.has(name)) throw new ModelrigError("agent/duplicate-tool", `Two tools are named ${name}. Rename one.`);
    if (typeof tool.run !== "function") throw invalid(`The tool ${name} needs a \`run\` function.`);
    const misnamed = tool.inputSchema ? undefined : SCHEMA_KEYS.find((key) => key in tool);
    if (misnamed) throw invalid(`The tool ${name} has \`${misnamed}\`. Give its JSON Schema as \`inputSchema\`.`);
    checkTrustMark(name, { ...tool });
    named.set(name, tool);
  }
  return named;
}
