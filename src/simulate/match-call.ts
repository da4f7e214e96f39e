import { isRecord } from "../base/json.js";
import { folded } from "../base/text.js";
import type { PlannedCall } from "./scenario.js";

/** Whether a call is the planned one. Further arguments, letter case, spacing and `7` for `"7"` make no difference. */
export function matchesCall(planned: PlannedCall, call: { name: string; args: unknown }): boolean {
  if (planned.tool !== call.name) return false;
  if (!planned.match) return holdsAll(planned.args ?? {}, call.args);
  const args = isRecord(call.args) ? call.args : {};
  return Object.entries(planned.match).every(([key, part]) => {
    const value = args[key];
    return containsText(typeof value === "string" ? value : (JSON.stringify(value) ?? ""), part);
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
