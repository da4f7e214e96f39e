import type { JsonSchema } from "../core/json.js";
import type { ToolTraits } from "../guard/scan-set.js";

export interface AgentTool extends ToolTraits {
  description?: string;
  /** Arguments that don't fit it go back to the model, and the tool doesn't run. */
  inputSchema?: JsonSchema;
  /** Returns text, or data that the model gets as JSON. The message of what it throws goes to the model as an error. */
  run(args: Record<string, unknown>, context: { signal: AbortSignal }): unknown;
}
