import { isRecord, parseJson } from "../base/json.js";
import { didYouMean, suggest } from "../base/suggest.js";
import type { DataRecord } from "../files/read-records.js";
import type { Route } from "../project/route.js";
import { asBoolean, asNumber, matches } from "./matches.js";

/** The fields at the top of the route's schema. */
export function declaredFields({ schema }: Route): string[] {
  return isRecord(schema?.properties) ? Object.keys(schema.properties) : [];
}

/**
 * A case's `expected`, or `undefined` when it asks nothing. What no answer could match is refused: both arms would
 * fail it, which reads as no difference.
 */
export function checkExpected(route: Route, expected: unknown, { error }: DataRecord): unknown {
  if (expected === undefined || (isRecord(expected) && Object.keys(expected).length === 0)) return undefined;
  const invalid = (message: string, fix: string) => error("bakeoff/invalid-expected", message, fix);
  const { schema } = route;
  if (!schema) {
    const phrases = typeof expected === "object" ? Object.values(Object(expected)) : [expected];
    const isPhrase = (phrase: unknown) => typeof phrase !== "object" && String(phrase).trim() !== "";
    if (phrases.length > 0 && phrases.every(isPhrase)) return phrases.map(String);
    throw invalid("`expected` holds no phrases", "this route gives free text: list phrases that it must contain");
  }

  const names = declaredFields(route);
  if (!isRecord(expected)) {
    if (schema.type !== "object" && names.length === 0) return expected;
    throw invalid("`expected` is not an object", "write {field: value}");
  }
  const entries = Object.entries(expected).map(([name, value]) => {
    if (!names.includes(name)) {
      const isClosed = schema.additionalProperties === false && !schema.patternProperties;
      const absent = names.filter((each) => !Object.hasOwn(expected, each));
      if (!isClosed && !suggest(name, absent)) return [name, value];
      throw invalid("`expected` has a field that the route's schema lacks", didYouMean(name, names));
    }
    const { type, enum: choices } = Object(Object(schema.properties)[name]);
    if (value !== null && Array.isArray(choices) && !choices.some((choice) => matches(value, choice))) {
      throw invalid(
        `\`expected.${name}\` is not among the schema's choices`,
        didYouMean(String(value), choices.map(String)),
      );
    }
    const types: string[] = [type ?? "string"].flat();
    if (value === null || types.includes("string")) return [name, value];
    const typed = typeof value === "string" ? (asNumber(value) ?? asBoolean(value) ?? parseJson(value)) : value;
    if (typed === null || types.some((each) => isOfType(typed, each))) return [name, typed];
    const fix = "write a number with a decimal point and no separators or units, true or false, or JSON";
    throw invalid(`\`expected.${name}\` is not of the schema's type, ${types.join(" or ")}`, fix);
  });
  return Object.fromEntries(entries);
}

function isOfType(value: unknown, type: string): boolean {
  if (type === "integer") return Number.isInteger(value);
  return type === (Array.isArray(value) ? "array" : typeof value);
}
