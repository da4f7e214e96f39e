import { DAY_MS } from "../base/clock.js";
import type { JsonSchema } from "../base/json.js";
import { DETECTOR_IDS } from "../detect/catalog.js";

// Builders for the schemas of our own files. Descriptions serve as editor hints and as the remedy in an error.

export const DRAFT_07 = "http://json-schema.org/draft-07/schema#";

export const keys = (description: string, properties: Record<string, JsonSchema>, required?: string[]) => ({
  description,
  type: "object",
  properties,
  ...(required && { required }),
  additionalProperties: false,
});

export const mapOf = (description: string, values: JsonSchema) => ({
  description,
  type: "object",
  additionalProperties: values,
});

export const listOf = (description: string, items: JsonSchema) => ({ description, type: "array", items });
export const text = (description: string) => ({ description, type: "string", minLength: 1 });
export const matching = (description: string, pattern: string) => ({ description, type: "string", pattern });
export const flag = (description: string) => ({ description, type: "boolean" });
export const choice = (description: string, values: readonly string[]) => ({ description, enum: [...values] });

export const wholeNumber = (description: string, minimum: number, maximum?: number) => ({
  description,
  type: "integer",
  minimum,
  ...(maximum !== undefined && { maximum }),
});

/** Timers fire at once past 2^31 ms, so durations stop well short of it. */
export const milliseconds = (description: string, minimum = 1) => wholeNumber(description, minimum, DAY_MS);

export const maskDetectors = {
  minItems: 1,
  ...listOf("A list of PII detectors and packs.", {
    ...text("A PII detector's or a pack's id."),
    examples: [...DETECTOR_IDS],
  }),
};
