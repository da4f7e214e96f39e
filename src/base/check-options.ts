import { ModelrigError } from "./errors.js";
import { isRecord } from "./json.js";
import { didYouMean } from "./suggest.js";

/** What an option's value must be. */
export interface Rule {
  wanted: string;
  fits(value: unknown): boolean;
  required?: true;
}

const ofType = (type: string, wanted: string): Rule => ({ wanted, fits: (value) => typeof value === type });

export const TEXT = ofType("string", "a string");
export const FLAG = ofType("boolean", "true or false");
export const FUNCTION = ofType("function", "a function");
export const OBJECT: Rule = { wanted: "an object", fits: isRecord };
export const LIST: Rule = { wanted: "a list", fits: Array.isArray };
export const CLOCK = withMethods("an object with `now` and `after`", "now", "after");
export const MODEL: Rule = {
  wanted: "`provider/model`, or an object with `complete`",
  fits: (value) => TEXT.fits(value) || FUNCTION.fits(Object(value).complete),
};

export const required = (rule: Rule): Rule => ({ ...rule, required: true });

export function oneOf(...choices: string[]): Rule {
  return { wanted: `one of ${choices.join(", ")}`, fits: (value) => choices.some((choice) => choice === value) };
}

export function withMethods(wanted: string, ...methods: string[]): Rule {
  return { wanted, fits: (value) => methods.every((method) => FUNCTION.fits(Object(value)[method])) };
}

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
  const invalid = (message: string) => new ModelrigError("options/invalid", message);
  if (!isRecord(given)) throw invalid(`${owner} takes its options as one object.`);
  const unknown = Object.keys(given).find((key) => !Object.hasOwn(rules, key));
  if (unknown !== undefined) {
    const remedy = Object.hasOwn(remedies, unknown) ? remedies[unknown] : didYouMean(unknown, Object.keys(rules));
    throw new ModelrigError("options/unknown", `${owner} has no option \`${unknown}\`: ${remedy}`);
  }
  for (const [key, { wanted, fits, required }] of Object.entries(rules)) {
    if (given[key] === undefined ? required : !fits(given[key]))
      throw invalid(`${owner}: \`${key}\` must be ${wanted}.`);
  }
}
