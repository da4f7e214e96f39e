import type { Ajv, ErrorObject, Options } from "ajv";
import type { Diagnostic, Problem } from "../base/errors.js";
import { isRecord, type JsonSchema, pointerToPath, valueAt } from "../base/json.js";
import { didYouMean, suggest } from "../base/suggest.js";
import { loadAjv } from "./lazy-libraries.cjs";
import type { Path } from "./positions.js";
import { PRECOMPILED_VALIDATORS } from "./precompiled-validators.js";
import type { SourceDocument } from "./read-document.js";

/** A schema may carry `x-problem: { code?, why?, fix? }`, which words the error for a value that fails it. */
export const SHAPE_OPTIONS = {
  allErrors: true,
  verbose: true,
  allowUnionTypes: true,
  strictTypes: false,
  validateSchema: false,
  meta: false,
  // Tidying the generated code takes longer than one command spends running it.
  code: { optimize: false },
  keywords: ["x-problem"],
} satisfies Options;

export interface Misfits {
  /** Every value that is wrong or missing. */
  paths: Path[];
  diagnostics: Diagnostic[];
}

/** A file with more faults than this is probably of another kind, so the rest are not explained. */
const MAX_EXPLAINED = 1_000;

const TYPE_NAMES: Record<string, string> = {
  object: "a set of keys",
  array: "a list",
  string: "text",
  integer: "a whole number",
  number: "a number",
  boolean: "true or false",
};

let ajv: Ajv | undefined;

/**
 * Checks a file against one of our own draft-07 schemas. Codes are `<area>/unknown-key` and so on. A value with one
 * plain meaning, such as `PHI` for `phi` or `"30"` for 30, is respelled in `document.value` and is no fault.
 */
export function checkShape(document: SourceDocument, schema: JsonSchema, area: string): Diagnostic[] {
  return findMisfits(document, schema, area).diagnostics;
}

export function findMisfits(document: SourceDocument, schema: JsonSchema, area: string): Misfits {
  if (PRECOMPILED_VALIDATORS[String(schema.$id)]?.(document.value)) return { paths: [], diagnostics: [] };
  ajv ??= new (loadAjv().Ajv)(SHAPE_OPTIONS);
  const validate = ajv.compile(schema);
  const findErrors = () =>
    validate(document.value) ? [] : (validate.errors ?? []).filter(({ keyword }) => keyword !== "if");
  let errors = findErrors();
  if (errors.filter((error) => respell(document.value, error)).length > 0) errors = findErrors();
  // Keep one error for each value, since a value of the wrong type also fails its enum.
  const byPath = new Map(errors.slice(0, MAX_EXPLAINED).map((error) => [JSON.stringify(errorPath(error)), error]));
  const explained = [...byPath.values()].filter((error) => !isMisspelledKey(error));
  return { paths: errors.map(errorPath), diagnostics: explained.map((error) => explain(error, document, area)) };
}

/** Whether the value was replaced. */
function respell(root: unknown, error: ErrorObject): boolean {
  const meant = typeof error.data === "string" ? interpret(error.data.toLowerCase(), error) : undefined;
  const path = pointerToPath(error.instancePath);
  const key = path.pop();
  return meant !== undefined && key !== undefined && Reflect.set(Object(valueAt(root, path)), key, meant);
}

function interpret(text: string, { keyword, params }: ErrorObject): unknown {
  if (keyword === "enum") return params.allowedValues.find((value: unknown) => value === text);
  const types = keyword === "type" ? [params.type].flat() : [];
  if (types.includes("boolean") && (text === "true" || text === "false")) return text === "true";
  const wantsNumber = types.includes("integer") || types.includes("number");
  return wantsNumber && /^\d{1,15}(?:\.\d{1,15})?$/.test(text) ? Number(text) : undefined;
}

function errorPath({ instancePath, params }: ErrorObject): Path {
  const key: string | undefined = params.additionalProperty ?? params.missingProperty;
  return [...pointerToPath(instancePath), ...(key === undefined ? [] : [key])];
}

const declaredKeys = (schema: unknown) =>
  isRecord(schema) && isRecord(schema.properties) ? Object.keys(schema.properties) : [];

/** A key that is missing only because it is misspelled already has its error. */
function isMisspelledKey({ keyword, data, params, parentSchema }: ErrorObject): boolean {
  if (keyword !== "required" || parentSchema?.additionalProperties !== false || !isRecord(data)) return false;
  const known = declaredKeys(parentSchema);
  return Object.keys(data).some((key) => !known.includes(key) && suggest(key, known) === params.missingProperty);
}

function remedyForUnknownKey(key: string, schema: JsonSchema): string {
  const known = declaredKeys(schema);
  const home = known.find((parent) => declaredKeys((schema.properties as JsonSchema)[parent]).includes(key));
  return home ? `move it under \`${home}\`` : didYouMean(key, known);
}

function explain(error: ErrorObject, document: SourceDocument, area: string): Diagnostic {
  const { keyword, params, data, parentSchema = {} } = error;
  const path = pointerToPath(error.instancePath);
  const name = path.length > 0 ? `\`${path.join(".")}\`` : "the file";
  const problem = (code: string, message: string, why: string, fix: string): Problem => ({
    severity: "error",
    code: `${area}/${code}`,
    message,
    why,
    fix,
  });

  if (keyword === "additionalProperties") {
    const key: string = params.additionalProperty;
    const why = "a key that is ignored would leave its setting at the default.";
    const unknown = problem("unknown-key", `unknown key \`${key}\``, why, remedyForUnknownKey(key, parentSchema));
    return document.at([...path, key], unknown, "key");
  }
  if (keyword === "required") {
    const key: string = params.missingProperty;
    const meaning = parentSchema.properties?.[key]?.description;
    const fix = `add \`${key}\`${meaning ? `. ${meaning}` : ""}`;
    const missing = problem("missing-key", `${name} has no \`${key}\``, "it has no default.", fix);
    return document.at(path, missing, "key");
  }

  let message = `${name} ${error.message}`;
  let fix: string = parentSchema.description ?? "correct the value";
  if (keyword === "enum") {
    const shown = typeof data === "string" ? data : JSON.stringify(data);
    message = data === null ? `${name} is empty` : `${name} cannot be \`${shown}\``;
    fix = didYouMean(shown, params.allowedValues.map(String));
  } else if (keyword === "type") {
    const wanted = [params.type].flat().map((type: string) => TYPE_NAMES[type] ?? type);
    message = `${name} must be ${wanted.join(" or ")}${data === null ? ", but is empty" : ""}`;
    if (data === null) fix = `fill it in, or remove it. ${parentSchema.description ?? ""}`.trim();
    if (wanted.includes("text") && typeof data === "number") fix = "put it in quotes";
    if (wanted.some((type) => type.endsWith("number")) && typeof data === "string") {
      fix = "write a plain number, without separators or a unit";
    }
  } else if (keyword === "pattern") {
    message = `${name} is not in the expected form`;
  } else if ((keyword === "minItems" || keyword === "minLength") && params.limit === 1) {
    message = `${name} is empty`;
  }
  const invalid = problem("invalid-value", message, "a value that cannot be used is never guessed at.", fix);
  return document.at(path, { ...invalid, ...parentSchema["x-problem"] });
}
