import { isRecord, type JsonSchema, jsonTypeOf, pointerToPath, stringifyJson, valueAt } from "../base/json.js";

/** A schema within the subset that providers enforce while they decode. */
export interface ReducedSchema {
  schema: JsonSchema;
  optionalProperties: number;
  unions: number;
}

const FORMATS = ["date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"];
const NOTHING_TO_SAY = ["$schema", "$id", "$comment", "$defs", "definitions", "title", "additionalProperties"];
// These add properties or items that a closed object or a uniform list would forbid.
const BEYOND_THE_SUBSET = ["patternProperties", "prefixItems", "if", "dependentSchemas", "dependencies", "$dynamicRef"];
/** References are inlined, which can multiply a schema's size, and never ends for a recursive one. */
const MAX_NODES = 2_000;
const MAX_DEPTH = 24;

class Irreducible extends Error {}

const reduced = new WeakMap<JsonSchema, ReducedSchema | undefined>();

/**
 * Moves what strict decoding rejects, such as bounds and patterns, into descriptions. Gives `undefined` where the
 * subset would lose data: closing a map or a free-form object, as the vendors' own helpers do, leaves only `{}`.
 */
export function reduceSchema(root: JsonSchema): ReducedSchema | undefined {
  if (!reduced.has(root)) {
    try {
      reduced.set(root, reduceRoot(root));
    } catch (error) {
      if (!(error instanceof Irreducible)) throw error;
      reduced.set(root, undefined);
    }
  }
  return reduced.get(root);
}

function reduceRoot(root: JsonSchema): ReducedSchema {
  const counts = { optionalProperties: 0, unions: 0 };
  let nodes = 0;

  function reduce(node: unknown, depth: number): JsonSchema {
    if (!isRecord(node) || ++nodes > MAX_NODES || depth > MAX_DEPTH) throw new Irreducible();
    if (BEYOND_THE_SUBSET.some((keyword) => keyword in node)) throw new Irreducible();
    const { $ref, allOf, ...own } = node;
    if ($ref !== undefined)
      return reduce(merge(findReferenced(root, $ref), { ...own, ...(allOf ? { allOf } : {}) }), depth + 1);
    if (allOf !== undefined) {
      if (!Array.isArray(allOf) || allOf.length !== 1) throw new Irreducible();
      return reduce(merge(allOf[0], own), depth + 1);
    }

    const { type, anyOf, oneOf, properties, required, items, description, enum: listed, const: only, ...rest } = own;
    const variants = anyOf ?? oneOf;
    const literals = "const" in own ? [only] : listed;
    let kept: JsonSchema;
    if (Array.isArray(variants)) {
      if (properties || items) throw new Irreducible();
      counts.unions++;
      const inherited = type === undefined ? {} : { type };
      kept = { anyOf: variants.map((variant) => reduce(isRecord(variant) && { ...inherited, ...variant }, depth + 1)) };
    } else if (Array.isArray(literals)) {
      kept = reduceLiterals(literals);
    } else if (Array.isArray(type)) {
      return reduce({ anyOf: type.map((one) => ({ ...own, type: one })) }, depth);
    } else if (type === "object" || (type === undefined && properties)) {
      kept = reduceObject(own, depth);
    } else if (type === "array") {
      kept = { type, items: reduce(items, depth + 1) };
    } else if (typeof type === "string") {
      kept = type === "string" && FORMATS.includes(String(rest.format)) ? { type, format: rest.format } : { type };
    } else {
      throw new Irreducible();
    }

    const unenforced = Object.entries(rest)
      .filter(([keyword]) => !(keyword in kept || NOTHING_TO_SAY.includes(keyword) || keyword.startsWith("x-")))
      .map(([keyword, value]) => `${keyword}: ${stringifyJson(value)}`);
    const said = [description, unenforced.length > 0 && `(${unenforced.join(", ")})`].filter(Boolean).join(" ");
    return said ? { ...kept, description: said } : kept;
  }

  function reduceObject({ properties = {}, required, additionalProperties }: JsonSchema, depth: number): JsonSchema {
    if (!isRecord(properties)) throw new Irreducible();
    const names = Object.keys(properties);
    const needed: unknown[] = Array.isArray(required) ? required : [];
    const isOpen = additionalProperties !== false && (names.length === 0 || additionalProperties !== undefined);
    if (isOpen || needed.some((name) => !Object.hasOwn(properties, String(name)))) throw new Irreducible();
    counts.optionalProperties += names.length - new Set(needed).size;
    return {
      type: "object",
      properties: Object.fromEntries(names.map((name) => [name, reduce(properties[name], depth + 1)])),
      required: needed,
      additionalProperties: false,
    };
  }

  function reduceLiterals(values: unknown[]): JsonSchema {
    const types = [...new Set(values.map(jsonTypeOf))];
    if (types.length === 0 || types.includes("object") || types.includes("array")) throw new Irreducible();
    const variants = types.map((type) =>
      type === "null" ? { type } : { type, enum: values.filter((value) => jsonTypeOf(value) === type) },
    );
    if (variants.length === 1) return { ...variants[0] };
    counts.unions++;
    return { anyOf: variants };
  }

  const schema = reduce(root, 0);
  return { schema, ...counts };
}

/** A referenced schema with the keywords beside the reference, which may not add structure of their own. */
function merge(target: unknown, siblings: JsonSchema): JsonSchema {
  const structure = ["properties", "required", "items", "anyOf", "oneOf", "allOf"];
  if (!isRecord(target) || structure.some((keyword) => keyword in siblings)) throw new Irreducible();
  return { ...target, ...siblings };
}

/** `undefined` for a reference that leads nowhere in this schema. */
export function findReferenced(root: JsonSchema, reference: unknown): unknown {
  return typeof reference === "string" && reference.startsWith("#/")
    ? valueAt(root, pointerToPath(reference))
    : undefined;
}
