import type { ErrorObject, Options, ValidateFunction } from "ajv";
import { cached } from "../base/collections.js";
import { holdsBigint, type JsonSchema, stringifyJson, withRoundedIntegers } from "../base/json.js";
import { loadAjv } from "../files/lazy-libraries.cjs";
import { PRECOMPILED_VALIDATORS } from "../files/precompiled-validators.js";
import { compileExactly } from "./exact-keywords.js";

/** Each dialect by the id of its meta-schema, with the name of its compiler. */
export const DIALECTS = {
  "https://json-schema.org/draft/2020-12/schema": "Ajv2020",
  "http://json-schema.org/draft-07/schema": "Ajv",
} as const;
export type Dialect = keyof typeof DIALECTS;

/** Users' schemas may hold keywords and formats of their own, which the standard says to ignore. */
export const SCHEMA_OPTIONS = { strict: false, allErrors: true, logger: false, ownProperties: true } satisfies Options;

/** The ways in which a value fails the schema: none when it conforms. They quote the schema, never the value. */
export type OutputCheck = (value: unknown) => string[];

// Keyed by the schema's text, because callers such as an agent's turn build an equal schema for each call.
const checks = new Map<string, OutputCheck>();
const MAX_KEPT_CHECKS = 2_000;
const metaValidators = new Map<string, ValidateFunction>();

/** Ajv gathers all errors in quadratic time, so a larger schema is checked up to its first. */
const MAX_CHARS_FOR_ALL_ERRORS = 100_000;

/** 2020-12 when the schema names no dialect, and `undefined` when it names another. */
export function findDialect({ $schema }: JsonSchema): Dialect | undefined {
  const bare = (id: unknown) => typeof id === "string" && id.replace(/^https?:|#$/g, "");
  return (Object.keys(DIALECTS) as Dialect[]).find((id) => $schema === undefined || bare(id) === bare($schema));
}

/** Compiles a route's output or tool schema, once. Formats are asserted. */
export function compileOutputSchema(schema: JsonSchema): OutputCheck {
  if (checks.size >= MAX_KEPT_CHECKS) checks.clear();
  return cached(checks, stringifyJson(schema), () => {
    const isExact = holdsBigint(schema);
    const usual = compile(schema, isExact);
    let exact = isExact ? usual : undefined;
    return (value) => {
      if (!holdsBigint(value)) return problemsIn(value, usual);
      exact ??= compile(schema, true);
      return problemsIn(value, exact);
    };
  });
}

function compile(schema: JsonSchema, isExact: boolean): ValidateFunction {
  // An `$async` validator returns a promise, which would pass for "valid".
  const { $schema: _dialect, $async: _async, ...rules } = schema;
  // An instance for each schema, because two routes' schemas may share an `$id`.
  const Compiler = loadAjv()[DIALECTS[findDialect(schema) ?? "https://json-schema.org/draft/2020-12/schema"]];
  const ajv = loadAjv().addFormats(new Compiler({ ...SCHEMA_OPTIONS, validateSchema: false, passContext: true }));
  return isExact ? compileExactly(ajv, rules) : ajv.compile(rules);
}

function problemsIn(value: unknown, validate: ValidateFunction): string[] {
  try {
    if (validate.call({ value }, withRoundedIntegers(value))) return [];
  } catch (error) {
    if (error instanceof RangeError) return ["#: is nested too deeply to check"];
    throw error;
  }
  // Errors give the path in the schema, because the path in the answer would quote the answer's own keys.
  return [...new Set((validate.errors ?? []).map(({ schemaPath, message }) => `${schemaPath}: ${message}`))];
}

/** How a schema breaks its dialect's meta-schema. */
export function metaSchemaErrors(schema: JsonSchema, dialect: Dialect): ErrorObject[] {
  if (PRECOMPILED_VALIDATORS[dialect]?.(schema)) return [];
  const Compiler = loadAjv()[DIALECTS[dialect]];
  const allErrors = JSON.stringify(schema).length <= MAX_CHARS_FOR_ALL_ERRORS;
  const options = { ...SCHEMA_OPTIONS, allErrors, validateSchema: false, code: { optimize: false } };
  const validate = cached(
    metaValidators,
    `${dialect} ${allErrors}`,
    () => new Compiler(options).getSchema(dialect) as ValidateFunction,
  );
  return validate(schema) ? [] : (validate.errors ?? []);
}
