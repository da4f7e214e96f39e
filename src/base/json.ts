export type JsonSchema = Record<string, unknown>;

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** An object's fields, or none for any other value. */
export function fieldsOf(value: unknown): Record<string, unknown> {
  return isRecord(value) ? value : {};
}

/** A value's `type` in JSON Schema, where an integer is a `number` too. */
export function jsonTypeOf(value: unknown): string {
  if (value === null) return "null";
  if (Array.isArray(value)) return "array";
  return typeof value === "bigint" ? "number" : typeof value;
}

/** `undefined` where the keys and list indexes lead nowhere. */
export function valueAt(root: unknown, path: readonly (string | number)[]): unknown {
  return path.reduce<unknown>(
    (value, step) => (Object.hasOwn(Object(value), step) ? Object(value)[step] : undefined),
    root,
  );
}

/** The steps of a JSON Pointer, which may start with `#`. */
export function pointerToPath(pointer: string): string[] {
  return pointer
    .split("/")
    .slice(1)
    .map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
}

/** `undefined` when the text isn't JSON. The parser's own error quotes the text, so it is never passed on. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

// Node 20 can neither read nor write a number's own digits, so a large integer crosses the built-in parser as a string
// with this prefix. The libraries that parse in JavaScript instead differ from JSON.parse on repeated keys and depth.
const MARK = `integer-${Math.random().toString(36).slice(2)}${Math.random().toString(36).slice(2)}:`;
const MARKED = new RegExp(`"${MARK}(-?\\d+)"`, "g");
/** Text without this holds no integer that a number would round. */
export const SIXTEEN_DIGITS = /\d{16}/;
const ESCAPE_QUOTE_OR_NUMBER = /\\.|"|[\d-][\d.eE+-]*/g;
// Converting a longer one takes more than linear time, and no id is that long.
const LONG_INTEGER = /^-?\d{16,1000}$/;

/**
 * Like `parseJson`, but an integer that a number cannot hold exactly (past 2^53 - 1) is a `bigint`.
 * Write the value with `stringifyJson`, and give a schema validator `withRoundedIntegers(value)`.
 */
export function parseExactJson(text: string): unknown {
  const rounded = parseJson(text);
  if (rounded === undefined || !SIXTEEN_DIGITS.test(text)) return rounded;
  let isInString = false;
  const marked = text.replace(ESCAPE_QUOTE_OR_NUMBER, (token) => {
    if (token === '"') isInString = !isInString;
    const isLarge = !isInString && LONG_INTEGER.test(token) && !Number.isSafeInteger(Number(token));
    return isLarge ? `"${MARK}${token}"` : token;
  });
  if (marked.length === text.length) return rounded;
  return replaceScalars(JSON.parse(marked), (scalar) =>
    typeof scalar === "string" && scalar.startsWith(MARK) ? BigInt(scalar.slice(MARK.length)) : scalar,
  );
}

type Replacer = (this: Record<string, unknown>, key: string, value: unknown) => unknown;

/** `JSON.stringify`, which also writes a `bigint`, as a JSON number with all its digits. */
export function stringifyJson(value: unknown, replacer?: Replacer | null, indent?: number): string {
  // Some programs give bigints a `toJSON`, which would write them as strings.
  if (!replacer && !("toJSON" in BigInt.prototype)) {
    try {
      return JSON.stringify(value, null, indent);
    } catch {
      // Any failure but a bigint's happens again below.
    }
  }
  let isMarked = false;
  const marking: Replacer = function (key, converted) {
    const given = typeof this[key] === "bigint" ? this[key] : converted;
    const item = replacer ? replacer.call(this, key, given) : given;
    if (typeof item !== "bigint") return item;
    isMarked = true;
    return `${MARK}${item}`;
  };
  const json = JSON.stringify(value, marking, indent);
  return isMarked ? json.replace(MARKED, "$1") : json;
}

/** A JSON value with the nearest number in place of each `bigint`, for validators, which know only numbers. */
export function withRoundedIntegers(value: unknown): unknown {
  if (!holdsBigint(value)) return value;
  return replaceScalars(structuredClone(value), (scalar) => (typeof scalar === "bigint" ? Number(scalar) : scalar));
}

/** An object that `JSON.stringify` can store: the object itself, or its JSON text if it holds a `bigint`. */
export function toPlainJson(value: unknown): unknown {
  return holdsBigint(value) ? stringifyJson(value) : value;
}

/** Undoes `toPlainJson`. Text that isn't JSON stays as it is. */
export function fromPlainJson(value: unknown): unknown {
  return typeof value === "string" ? (parseExactJson(value) ?? value) : value;
}

export function holdsBigint(root: unknown): boolean {
  // A set, so that a cycle ends the walk.
  const seen = new Set([root]);
  for (const value of seen) {
    if (typeof value === "bigint") return true;
    if (typeof value !== "object" || value === null) continue;
    for (const child of Object.values(value))
      if (typeof child === "object" || typeof child === "bigint") seen.add(child);
  }
  return false;
}

/** Changes `root` in place. It keeps its own stack, so any depth is safe. */
function replaceScalars(root: unknown, replace: (scalar: unknown) => unknown): unknown {
  const holder = { root };
  const waiting: object[] = [holder];
  for (let parent = waiting.pop(); parent; parent = waiting.pop()) {
    for (const [key, child] of Object.entries(parent)) {
      if (typeof child === "object" && child !== null) waiting.push(child);
      else Reflect.set(parent, key, replace(child));
    }
  }
  return holder.root;
}

/** JSON with sorted keys, so that equal values give equal text. */
export function canonicalJson(value: unknown): string {
  return stringifyJson(value, (_key, item) =>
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

/** A copy of a JSON value with each string and key changed. */
export function mapStrings(value: unknown, change: (text: string) => string): unknown {
  if (typeof value === "string") return change(value);
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change));
  if (!isRecord(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [change(key), mapStrings(item, change)]));
}
