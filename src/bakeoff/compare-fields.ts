import { cached } from "../base/collections.js";
import { ModelrigError } from "../base/errors.js";
import { fieldsOf, isRecord, type JsonSchema } from "../base/json.js";
import { didYouMean } from "../base/suggest.js";
import type { Route } from "../project/route.js";
import type { ArmAnswer } from "./arms.js";
import { type ByArm, type FieldMatches, TOOL_CALLS, WHOLE_ANSWER } from "./bakeoff-run.js";
import { sameValue } from "./expected.js";

/** The answer of each arm, and a second answer of the old arm, which shows how much it varies by itself. */
export type Answers = ByArm<ArmAnswer> & { control: ArmAnswer };

/** By field: each scalar that it holds, with its place in any lists above it. */
type Values = Map<string, [place: string, scalar: unknown][]>;

/** Stands for every key that no schema declares. Such a key may be content, which a report must not hold. */
const OTHER_KEYS = "*";
const PROSE_WORDS = 5;
const UNSPACED_PROSE = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Thai}]{12}/u;

function isProse(scalar: unknown): boolean {
  if (typeof scalar !== "string") return false;
  return scalar.trim().split(/\s+/, PROSE_WORDS).length === PROSE_WORDS || UNSPACED_PROSE.test(scalar);
}

/** A field that only the new version declares has nothing to be compared with. */
export function compareOutputs(arms: ByArm<Route>, answers: Answers): FieldMatches {
  const [known, current] = [declaredNames(arms.legacy.schema), declaredNames(arms.spotlight.schema)];
  const nameFor = (key: string) => (known.has(key) ? key : current.has(key) ? undefined : OTHER_KEYS);
  return compare(answers, ({ output }, values) => collect(output, [], "", nameFor, values));
}

/** `tool_calls.NAME` holds a tool's number of calls, and the fields below it their arguments. */
export function compareCalls(arms: ByArm<Route>, answers: Answers): FieldMatches {
  const tools = [...arms.legacy.tools, ...arms.spotlight.tools];
  const nameFor = (key: string) => (tools.some((tool) => declaredNames(tool.inputSchema).has(key)) ? key : OTHER_KEYS);
  return compare(answers, ({ tool_calls }, values) => {
    for (const name of new Set(tool_calls.map((call) => call.name))) {
      const args = tool_calls.filter((call) => call.name === name).map((call) => call.args);
      values.set(`${TOOL_CALLS}.${name}`, [["", args.length]]);
      collect(args, [TOOL_CALLS, name], "", nameFor, values);
    }
  });
}

function compare(answers: Answers, read: (answer: ArmAnswer, into: Values) => void): FieldMatches {
  const [before, after, again] = [answers.legacy, answers.spotlight, answers.control].map((answer) => {
    const values: Values = new Map();
    read(answer, values);
    return values;
  }) as [Values, Values, Values];
  return Object.fromEntries(
    [...new Set([before, after, again].flatMap((values) => [...values.keys()]))].map((field) => {
      const match = {
        kept: sameValue(before.get(field) ?? [], after.get(field) ?? []),
        steady: sameValue(before.get(field) ?? [], again.get(field) ?? []),
        prose: before.get(field)?.some(([, scalar]) => isProse(scalar)) || undefined,
        added: !(before.has(field) || again.has(field)) || undefined,
      };
      return [field, match];
    }),
  );
}

/** The items of a list share their fields, so that a dose in a list of drugs is judged apart from the remark beside it. */
function collect(
  value: unknown,
  path: string[],
  place: string,
  nameFor: (key: string) => string | undefined,
  into: Values,
): void {
  if (Array.isArray(value)) {
    for (const [index, item] of value.entries()) collect(item, path, `${place}/${index}`, nameFor, into);
  } else if (isRecord(value)) {
    for (const key of Object.keys(value).sort()) {
      const name = nameFor(key);
      if (name !== undefined) collect(value[key], [...path, name], `${place}/${key}`, nameFor, into);
    }
  } else if (value !== null) {
    cached(into, path.join(".") || WHOLE_ANSWER, () => []).push([place, value]);
  }
}

const NAMES_BY_SCHEMA = new WeakMap<JsonSchema, Set<string>>();

/** Every name under any `properties`, which spares following `$ref`, `anyOf` and the like. */
function declaredNames(schema: JsonSchema | null): Set<string> {
  if (!schema) return new Set();
  const namesIn = (part: unknown): string[] =>
    typeof part === "object" && part !== null
      ? [...Object.keys(fieldsOf(fieldsOf(part).properties)), ...Object.values(part).flatMap(namesIn)]
      : [];
  return cached(NAMES_BY_SCHEMA, schema, () => new Set(namesIn(schema)));
}

function fieldNames({ schema, tools }: Route): string[] {
  const ofTools = tools.flatMap(({ name, inputSchema }) => [TOOL_CALLS, name, ...declaredNames(inputSchema)]);
  return [WHOLE_ANSWER, ...declaredNames(schema), ...ofTools];
}

export function hasField(route: Route, field: string): boolean {
  const names = fieldNames(route);
  return names.includes(field) || field.split(".").every((part) => names.includes(part));
}

/** A misspelt name would leave the field that matters out of the verdict. */
export function checkFields(routes: readonly Route[], fields: readonly string[] = []): void {
  const unknown = fields.find((field) => !routes.some((route) => hasField(route, field)));
  if (unknown === undefined) return;
  const remedy = didYouMean(unknown.split(".").at(-1) ?? "", [...new Set(routes.flatMap(fieldNames))]);
  throw new ModelrigError("bakeoff/unknown-field", `--fields names \`${unknown}\`, which no answer has: ${remedy}`);
}
