export type JsonSchema = Record<string, unknown>;

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** An object's fields, or none for any other value. */
export function fieldsOf(value: unknown): Record<string, unknown> {
  return isRecord(value) ? value : {};
}

/** `undefined` when the text isn't JSON. The parser's own error quotes the text, so it is never passed on. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** JSON with sorted keys, so that equal values give equal text. */
export function canonicalJson(value: unknown): string {
  return JSON.stringify(value, (_key, item) =>
    isRecord(item) ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1))) : item,
  );
}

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
