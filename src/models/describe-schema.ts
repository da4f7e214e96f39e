import type { JsonSchema } from "../core/json.js";

/** The system prompt for a provider that cannot be given the output schema natively. */
export function describeSchema(system: string, schema: JsonSchema): string {
  const demand = `Answer with one JSON value and no other text. It must match this JSON Schema:\n${JSON.stringify(schema)}`;
  return system ? `${system}\n\n${demand}` : demand;
}
