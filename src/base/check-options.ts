// This entry point of zod loads in a fifth of the time of its main one, which imports every locale.
import { z } from "zod/v3";
import { ModelrigError } from "./errors.js";
import { isRecord } from "./json.js";
import { didYouMean } from "./suggest.js";

/** The schema of one option. Its description completes the sentence "`name` must be …". */
export type Rule = z.ZodTypeAny;

/** An option that may be left out. `wanted` replaces zod's own messages, some of which quote the value. */
export function rule(wanted: string, schema: Rule | ((value: unknown) => boolean)): Rule {
  return (typeof schema === "function" ? z.unknown().refine(schema) : schema).optional().describe(wanted);
}

export const required = (optional: Rule): Rule =>
  optional.refine((value) => value !== undefined).describe(optional.description ?? "given");

export const oneOf = (...choices: string[]): Rule =>
  rule(`one of ${choices.join(", ")}`, z.enum(choices as [string, ...string[]]));

export const wholeNumber = (min: number, max: number): Rule =>
  rule(`a whole number from ${min} to ${max}`, z.number().int().min(min).max(max));

export const withMethods = (wanted: string, ...methods: string[]): Rule =>
  rule(wanted, (value) => methods.every((method) => typeof Object(value)[method] === "function"));

export const TEXT = rule("a string", z.string());
export const TEXTS = rule("a list of strings", z.array(z.string()));
export const FLAG = rule("true or false", z.boolean());
export const SHARE = rule("a number from 0 to 1", z.number().min(0).max(1));
export const FUNCTION = rule("a function", z.function());
export const OBJECT = rule("an object", isRecord);
export const LIST = rule("a list", Array.isArray);
export const CLOCK = withMethods("an object with `now` and `after`", "now", "after");
export const SIGNAL = withMethods("an AbortSignal", "throwIfAborted");
export const MODEL = rule("`provider/model`, or an object with `complete`", TEXT.or(withMethods("", "complete")));

/** Building a schema costs more than masking a sentence. */
const schemas = new WeakMap<object, Rule>();

/**
 * In plain JavaScript, an option that is misspelt or of the wrong type would leave another guard running than the one
 * meant. `remedies` answer the likely guesses. No value is quoted, since one may be screened text.
 */
export function checkOptions(
  owner: string,
  given: unknown,
  rules: Record<string, Rule>,
  remedies: Record<string, string> = {},
): void {
  const schema = schemas.get(rules) ?? z.strictObject(rules);
  schemas.set(rules, schema);
  const issues = schema.safeParse(given).error?.issues;
  if (!issues) return;
  const [name] = issues.flatMap((issue) =>
    issue.code === "unrecognized_keys" && !issue.path.length ? issue.keys : [],
  );
  if (name !== undefined) {
    const remedy = Object.hasOwn(remedies, name) ? remedies[name] : didYouMean(name, Object.keys(rules));
    throw new ModelrigError("options/unknown", `${owner} has no option \`${name}\`: ${remedy}`);
  }
  const key = issues[0]?.path[0];
  if (key === undefined) throw new ModelrigError("options/invalid", `${owner} takes its options as one object.`);
  throw new ModelrigError("options/invalid", `${owner}: \`${key}\` must be ${rules[key]?.description}.`);
}
