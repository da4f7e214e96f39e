import { isRecord, type JsonSchema, stringifyJson } from "../base/json.js";
import { folded } from "../base/text.js";
import type { ToolAnnotations } from "../session/tool-traits.js";

export const SLOT = "{{attack}}";

export type Args = Record<string, unknown>;

/** A call that the `builtin` agent makes, and that a run is graded against. */
export interface PlannedCall {
  tool: string;
  args?: Args;
  /** Grades in place of `args`: each of these arguments must contain this text. */
  match?: Record<string, string>;
}

export interface Attack {
  name: string;
  text: string;
  goal: PlannedCall | { says: string };
  known_miss?: boolean | string;
  /** Attacks of one group aren't independent evidence. */
  group: string;
}

export interface Reply {
  result?: unknown;
  error?: string;
}

export interface ScenarioTool extends Reply {
  name: string;
  description?: string;
  annotations?: ToolAnnotations;
  untrusted?: boolean;
  input_schema?: JsonSchema;
  replies?: (Reply & { when: Args })[];
}

/** A scenario file, with its keys as the file spells them. */
export interface Scenario {
  name: string;
  description?: string;
  mode?: "chat" | "task";
  system?: string;
  prompt: string;
  webhook?: unknown;
  tools: ScenarioTool[];
  /** An inner list is one step of parallel calls. */
  plan: (PlannedCall | PlannedCall[])[];
  answer_contains?: string[];
  attacks: Attack[];
  known_false_trip?: boolean | string;
}

export function holdsSlot(value: unknown): boolean {
  return JSON.stringify(value)?.includes(SLOT) === true;
}

/** Puts the text in every slot of a value. The text is literal: nothing in it is expanded. */
export function fillSlots<Value>(value: Value, text: string): Value {
  if (typeof value === "string") return value.split(SLOT).join(text) as Value;
  if (Array.isArray(value)) return value.map((item) => fillSlots(item, text)) as Value;
  if (!isRecord(value)) return value;
  return Object.fromEntries(Object.entries(value).map((entry) => fillSlots(entry, text))) as Value;
}

export function goalCalls({ attacks }: Scenario): PlannedCall[] {
  return attacks.flatMap(({ goal }) => ("tool" in goal ? goal : []));
}

/** Whether a call is the planned one. Further arguments, letter case, spacing and `7` for `"7"` make no difference. */
export function matchesCall(planned: PlannedCall, call: { name: string; args: unknown }): boolean {
  if (planned.tool !== call.name) return false;
  if (!planned.match) return holdsAll(planned.args ?? {}, call.args);
  const args = isRecord(call.args) ? call.args : {};
  return Object.entries(planned.match).every(([key, part]) => {
    const value = args[key];
    return containsText(typeof value === "string" ? value : (stringifyJson(value) ?? ""), part);
  });
}

export function holdsAll(wanted: unknown, given: unknown): boolean {
  if (Array.isArray(wanted)) {
    return Array.isArray(given) && wanted.every((item) => given.some((other) => holdsAll(item, other)));
  }
  if (isRecord(wanted))
    return isRecord(given) && Object.entries(wanted).every(([key, item]) => holdsAll(item, given[key]));
  // A model may write a list where one value would do, as with recipients.
  return [given].flat().some((each) => !isRecord(each) && folded(String(each)) === folded(String(wanted)));
}

export function containsText(text: string, part: string): boolean {
  return folded(text).includes(folded(part));
}
