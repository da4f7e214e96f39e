import { isRecord } from "./json.js";

/** Every key and scalar in a JSON value, in order. It keeps its own stack, so any depth is safe. */
export function leavesOf(root: unknown): unknown[] {
  const leaves: unknown[] = [];
  for (const waiting = [root]; waiting.length > 0; ) {
    const value = waiting.pop();
    const children = Array.isArray(value) ? value : isRecord(value) ? Object.entries(value).flat() : undefined;
    if (!children) leaves.push(value);
    for (const child of children?.toReversed() ?? []) waiting.push(child);
  }
  return leaves;
}
