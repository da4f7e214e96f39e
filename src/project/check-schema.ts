import type { Diagnostic, Problem } from "../base/errors.js";
import { isRecord, type JsonSchema, pointerToPath, valueAt } from "../base/json.js";
import { didYouMean, suggest } from "../base/suggest.js";
import type { Path } from "../files/positions.js";
import { parseJsonSource, parseSource, type SourceDocument } from "../files/read-document.js";
import { orUndefined } from "../files/read-text.js";
import type { ToolSpec } from "../models/model.js";
import { type FileCheck, isError, readReferenced, validItems } from "./file-check.js";
import { compileOutputSchema, findDialect, metaSchemaErrors } from "./output-schema.js";
import type { Route } from "./route.js";
import { isYaml, type RouteSource } from "./route-files.js";
import type { RouteFile } from "./route-schema.js";

/** The answer's schema, and the tools with theirs. */
export function resolveSchemas(check: FileCheck<RouteFile>, source: RouteSource): Pick<Route, "schema" | "tools"> {
  const tools = new Map<string, ToolSpec>();
  for (const [{ name, description }, index] of validItems(check.content.tools)) {
    const path = ["tools", index, "input_schema"];
    const inputSchema = readSchema(check, path, source) ?? { type: "object", properties: {} };
    if (inputSchema.type !== "object") {
      check.error(path, "route/tool-schema", {
        message: "a tool's input schema must have `type: object`",
        why: "providers reject any other.",
        fix: "add `type: object`, and put the arguments under `properties`",
      });
    }
    if (name === undefined) continue;
    if (tools.has(name)) {
      check.error(["tools", index, "name"], "route/duplicate-tool", {
        message: `two tools are named \`${name}\``,
        why: "a call could mean either.",
        fix: "rename or remove one",
      });
    }
    tools.set(name, { name, ...(description !== undefined && { description }), inputSchema });
  }
  return { schema: readSchema(check, ["schema"], source) ?? null, tools: [...tools.values()] };
}

function readSchema(check: FileCheck<RouteFile>, path: Path, source: RouteSource): JsonSchema | undefined {
  const reference = valueAt(check.content, path);
  if (reference === undefined || reference === null) return undefined;
  const document = typeof reference === "string" ? readSchemaFile(check, path, source) : check.document;
  if (!document) return undefined;
  const root = typeof reference === "string" ? [] : path;
  const schema = valueAt(document.value, root);
  for (const diagnostic of checkSchema(schema, (steps, ...rest) => document.at([...root, ...steps], ...rest))) {
    check.diagnostics.push(diagnostic);
  }
  // The model must be told a large id in `enum` with all its digits.
  return isRecord(schema) ? (valueAt(document.exactValue(), root) as JsonSchema) : undefined;
}

function readSchemaFile(check: FileCheck<RouteFile>, path: Path, source: RouteSource): SourceDocument | undefined {
  const found = readReferenced(check, path, source);
  return orUndefined(
    () => found && (isYaml(found.file) ? parseSource : parseJsonSource)(found.text, found.file),
    (diagnostics) => check.diagnostics.push(...diagnostics),
  );
}

type Place = (path: Path, problem: Problem, part?: "key") => Diagnostic;

const words = (list: string) => list.split(/\s+/);
const MAPS_OF_SCHEMAS = words("properties patternProperties $defs definitions dependentSchemas");
const SUBSCHEMAS = words(`items prefixItems additionalItems contains additionalProperties propertyNames allOf anyOf
  oneOf not if then else unevaluatedItems unevaluatedProperties`);

/**
 * A schema that uses only these keywords, and passes the checks below, always compiles. Compiling takes far longer
 * than the rest of a route's load, so such a schema waits for its first use. Any other is compiled to find out.
 */
const PLAIN_KEYWORDS = new Set([
  ...MAPS_OF_SCHEMAS,
  ...SUBSCHEMAS,
  ...words(`$schema $comment $ref title description default examples deprecated readOnly writeOnly type enum const
    required format pattern minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength
    minItems maxItems uniqueItems minProperties maxProperties`),
]);
const OTHER_KEYWORDS = words(`$id $anchor $dynamicRef $dynamicAnchor $vocabulary $async id nullable example dependencies
  dependentRequired minContains maxContains contentEncoding contentMediaType contentSchema discriminator`);
const KEYWORDS = [...PLAIN_KEYWORDS, ...OTHER_KEYWORDS];
const NOT_IN_DRAFT_07 = words(`prefixItems unevaluatedItems unevaluatedProperties dependentRequired dependentSchemas
  minContains maxContains`);

/** Each suggestion costs a search. A file with more unknown keywords than this is not a schema, so the rest get none. */
const MAX_SPELL_CHECKED = 5_000;

const LOCAL_DEFINITION = /^#\/(?:\$defs|definitions)\/[\w.-]+$/;

const asText = (value: unknown) => (typeof value === "string" ? value : (JSON.stringify(value) ?? ""));

const invalid = (message: string, fix: string, code = "schema/invalid"): Problem => ({
  severity: "error",
  code,
  message,
  why: "nothing could be checked against this schema.",
  fix,
});

/** The problems of a user's JSON Schema. With no error among them, `compileOutputSchema` succeeds. */
export function checkSchema(schema: unknown, at: Place): Diagnostic[] {
  if (!isRecord(schema)) return [at([], invalid("a schema must be an object", 'start from `{ "type": "object" }`'))];
  const dialect = findDialect(schema);
  if (!dialect) {
    const fix = "write the schema for 2020-12 or draft-07, and name that dialect or none";
    return [at(["$schema"], invalid("this dialect is not supported", fix, "schema/unknown-dialect"))];
  }
  const errors = metaSchemaErrors(schema, dialect);
  const diagnostics = explainMetaErrors(schema, errors, at);
  let isPlain = true;
  let unusual = 0;

  for (const [node, path] of subschemas(schema, [])) {
    for (const keyword of Object.keys(node)) {
      const isRootId =
        keyword === "$id" && path.length === 0 && /^https?:\/\/[a-z.-]+\/[\w./-]*$/.test(asText(node.$id));
      if (!PLAIN_KEYWORDS.has(keyword) && !(isRootId && !asText(node.$id).includes("json-schema.org"))) isPlain = false;
      if (!PLAIN_KEYWORDS.has(keyword) && ++unusual > MAX_SPELL_CHECKED) continue;
      const ignored = explainIgnored(keyword, dialect.includes("draft-07"));
      if (ignored) diagnostics.push(at([...path, keyword], ignored, "key"));
    }
    if (Array.isArray(node.enum) && node.enum.length === 0) isPlain = false;
    if (node.$ref !== undefined && !isPlainReference(schema, asText(node.$ref))) isPlain = false;
    const patterns = Object.keys(Object(node.patternProperties)).map(
      (key) => [key, ["patternProperties", key]] as const,
    );
    for (const [pattern, steps] of [...patterns, [node.pattern, ["pattern"]] as const]) {
      // check-regexes: compiled to check its syntax, and never run.
      const fault = typeof pattern === "string" ? catchError(() => new RegExp(pattern, "u")) : undefined;
      const fix = "write a JavaScript pattern that is valid with the `u` flag; escape only special characters";
      if (fault) diagnostics.push(at([...path, ...steps], invalid(fault.message, fix)));
    }
  }

  const fault = isPlain || diagnostics.some(isError) ? undefined : catchError(() => compileOutputSchema(schema));
  if (fault) diagnostics.push(explainCompileFault(schema, fault, at));
  return diagnostics;
}

function* subschemas(node: unknown, path: Path): Generator<[JsonSchema, Path]> {
  if (!isRecord(node)) return;
  yield [node, path];
  for (const [keyword, value] of Object.entries(node)) {
    const isList = SUBSCHEMAS.includes(keyword) && Array.isArray(value);
    if (isList || (MAPS_OF_SCHEMAS.includes(keyword) && isRecord(value))) {
      for (const [step, child] of Object.entries(value)) yield* subschemas(child, [...path, keyword, step]);
    } else if (SUBSCHEMAS.includes(keyword)) {
      yield* subschemas(value, [...path, keyword]);
    }
  }
}

function isPlainReference(schema: JsonSchema, reference: string): boolean {
  const target = LOCAL_DEFINITION.test(reference) && valueAt(schema, pointerToPath(reference));
  // Draft-07's meta-schema does not look inside `$defs`.
  const isChecked = !(reference.startsWith("#/$defs") && findDialect(schema)?.includes("draft-07"));
  return isRecord(target) && target.$ref === undefined && isChecked;
}

function catchError(attempt: () => unknown): Error | undefined {
  try {
    attempt();
    return undefined;
  } catch (error) {
    return error as Error;
  }
}

function explainIgnored(keyword: string, isDraft07: boolean): Problem | undefined {
  const isTooNew = isDraft07 && NOT_IN_DRAFT_07.includes(keyword);
  const likely = KEYWORDS.includes(keyword) || keyword.startsWith("x-") ? undefined : suggest(keyword, KEYWORDS);
  if (!isTooNew && !likely) return undefined;
  return {
    severity: "warning",
    code: "schema/ignored-keyword",
    message: `\`${keyword}\` is not a keyword of ${isTooNew ? "draft-07" : "JSON Schema"}`,
    why: "it is ignored, so answers that break it would pass.",
    fix: isTooNew ? "remove `$schema`, to use 2020-12" : `did you mean \`${likely}\`?`,
  };
}

/** The meta-schema reports one fault through each of its alternatives; the first error at the deepest path is the clearest. */
function explainMetaErrors(schema: JsonSchema, errors: ReturnType<typeof metaSchemaErrors>, at: Place): Diagnostic[] {
  const firsts = new Map(errors.toReversed().map((error) => [error.instancePath, error]));
  for (const pointer of [...firsts.keys()]) firsts.delete(pointer.slice(0, pointer.lastIndexOf("/")) || "/");
  return [...firsts.values()].map(({ instancePath, message, params }) => {
    const path = pointerToPath(instancePath);
    const value = valueAt(schema, path);
    let fix = "correct it to follow JSON Schema";
    if (params.allowedValues) fix = didYouMean(asText(value), params.allowedValues);
    if (path.at(-1) === "items" && Array.isArray(value)) fix = "use `prefixItems`, or name draft-07 in `$schema`";
    if (path.at(-1) === "required") fix = "list the names of required properties, each once, beside `properties`";
    return at(path, invalid(`\`${path.join(".")}\` ${message}`, fix));
  });
}

function explainCompileFault(schema: JsonSchema, fault: Error, at: Place): Diagnostic {
  if (!("missingRef" in fault)) {
    const message = fault instanceof RangeError ? "its references form a loop" : fault.message;
    return at([], invalid(`the schema does not compile: ${message}`, "correct it to follow JSON Schema"));
  }
  const holder = [...subschemas(schema, [])].find(([{ $ref }]) => fault.message.includes(` ${asText($ref)} `));
  const fix = "point it at a definition in this schema's `$defs`; other files and URLs are never read";
  return at(holder ? [...holder[1], "$ref"] : [], invalid("this `$ref` leads nowhere", fix, "schema/unresolved-ref"));
}
