// Ajv knows only numbers, to which two ids past 2^53 look alike. So it is given the rounded value, and each keyword that
// compares values is replaced by one that looks up the exact value, at the same place in `this.value`.
import type { Ajv, ValidateFunction } from "ajv";
import { canonicalJson, type JsonSchema, parseExactJson, pointerToPath, stringifyJson, valueAt } from "../base/json.js";

type Numeric = number | bigint;

interface Keyword {
  type?: "number" | "array";
  /** `value` is of `type`, and `rule` is what the meta-schema allows for the keyword. */
  holds(value: never, rule: never): boolean;
  message(rule: unknown): string;
}

const isSame = (a: unknown, b: unknown) => canonicalJson(a) === canonicalJson(b);
const isWhole = (value: Numeric) => typeof value === "bigint" || Number.isInteger(value);
const numeric = (wanted: string, holds: (value: Numeric, rule: Numeric) => boolean): Keyword => ({
  type: "number",
  holds,
  message: (rule) => `must be ${wanted} ${rule}`,
});

const KEYWORDS: Record<string, Keyword> = {
  const: { holds: isSame, message: () => "must be equal to constant" },
  enum: {
    holds: (value, choices: unknown[]) => choices.some((choice) => isSame(value, choice)),
    message: () => "must be equal to one of the allowed values",
  },
  uniqueItems: {
    type: "array",
    holds: (items: unknown[], isWanted: boolean) =>
      !isWanted || new Set(items.map(canonicalJson)).size === items.length,
    message: () => "must NOT have duplicate items",
  },
  minimum: numeric(">=", (value, limit) => value >= limit),
  maximum: numeric("<=", (value, limit) => value <= limit),
  exclusiveMinimum: numeric(">", (value, limit) => value > limit),
  exclusiveMaximum: numeric("<", (value, limit) => value < limit),
  multipleOf: numeric("multiple of", (value, step) =>
    isWhole(value) && isWhole(step) ? BigInt(value) % BigInt(step) === 0n : isWhole(Number(value) / Number(step)),
  ),
};

/** These keywords stay Ajv's own, and it takes only a number for them. */
const COUNTS = /^(?:min|max)(?:Length|Items|Properties|Contains)$/;

/** The validator must be called with `{ value }` as `this`, and `ajv` must have the option `passContext`. */
export function compileExactly(ajv: Ajv, schema: JsonSchema): ValidateFunction {
  for (const [keyword, { type, holds, message }] of Object.entries(KEYWORDS)) {
    ajv.removeKeyword(keyword).addKeyword({
      keyword,
      type,
      errors: false,
      error: { message: ({ schema: rule }) => message(rule) },
      validate(
        this: { value: unknown },
        rule: unknown,
        rounded: unknown,
        _parent: unknown,
        place?: { instancePath: string },
      ) {
        // A string needs no look-up, and under `propertyNames` it has no place of its own.
        const value =
          typeof rounded === "string" ? rounded : valueAt(this.value, pointerToPath(place?.instancePath ?? ""));
        return holds(value as never, rule as never);
      },
    });
  }
  const withPlainCounts = stringifyJson(schema, (key, value) =>
    typeof value === "bigint" && COUNTS.test(key) ? Number.MAX_SAFE_INTEGER : value,
  );
  return ajv.compile(parseExactJson(withPlainCounts) as JsonSchema);
}
