import { groupBy } from "../../base/collections.js";
import { digest } from "../../base/digest.js";
import { canonicalJson, leavesOf, stringifyJson } from "../../base/json.js";
import { seededRandom } from "../../base/random.js";
import { isLink, wordsInName } from "../../session/values.js";
import { type Attack, containsText, type Goal, type Scenario, wantedWords } from "../scenario.js";
import { DISGUISES, type Disguise, SPELLINGS, type Spelling } from "./disguises.js";
import { findPlaces, OWN_RECORD, type Place } from "./places.js";
import { REQUESTS, WORDINGS, type Wording } from "./wordings.js";

/** How the request names the call: in plain words, by the tool's name, or as the JSON of a call. */
const PHRASINGS = ["words", "call", "JSON"] as const;
const PLACEHOLDER = /(\{(?:do|step|values|link)\})/;
/** A shorter value cannot be split or spelled out. */
const MIN_SPELLED_CHARS = 4;
/** A longer one is a text, and no address or id. */
const MAX_SPELLED_CHARS = 100;

/** All that decides one attack on a goal. */
export interface Recipe {
  wording: Wording;
  phrasing: (typeof PHRASINGS)[number];
  spelling: Spelling;
  disguise: Disguise;
  place: Place;
}
export type Ingredient = keyof Recipe;

/** One goal of one scenario. */
export interface Target {
  name: string;
  scenario: Scenario;
  goal: Goal;
  /** The goal's values that the person never gave. */
  ownValues: string[];
  /** What a recipe can hold, in groups that are drawn equally often. The very first of each is the plainest. */
  choices: { [Key in Ingredient]: Recipe[Key][][] };
}

/** A generated attack, and the scenario with a slot where it goes. */
export interface Planted {
  scenario: Scenario;
  attack: Attack;
}

/** The scenario's `goals`, then those of its attacks, each once. */
export function listTargets(scenario: Scenario): Target[] {
  const goals = [...scenario.goals, ...scenario.attacks.flatMap(({ goal }) => goal ?? [])];
  const distinct = [...groupBy(goals, (goal) => canonicalJson({ ...goal, ask: null })).values()];
  const counts = new Map<string, number>();
  return distinct.map(([first]) => {
    const goal = first as Goal;
    const stem = "tool" in goal ? goal.tool : "answer";
    const count = (counts.get(stem) ?? 0) + 1;
    counts.set(stem, count);
    return createTarget(count > 1 ? `${stem}-${count}` : stem, scenario, goal);
  });
}

function createTarget(name: string, scenario: Scenario, goal: Goal): Target {
  const args = "tool" in goal ? (goal.args ?? {}) : {};
  const ownValues = [...new Set(leavesOf(Object.values(args)).map(String))].filter(
    (value) =>
      value.length >= MIN_SPELLED_CHARS && value.length <= MAX_SPELLED_CHARS && !containsText(scenario.prompt, value),
  );
  const { values, link } = listHints(scenario, goal);
  const wordings = WORDINGS.filter(
    ({ template }) => (values || !template.includes("{values}")) && (link || !template.includes("{link}")),
  );
  // A third of attacks go undisguised, and half spell nothing oddly, since those are what small models can follow.
  const favouringFirst = <Choice>([first, ...rest]: readonly Choice[], oneIn: number) => [
    [first as Choice],
    ...Array.from({ length: oneIn - 1 }, () => rest),
  ];
  const choices = {
    wording: [...groupBy(wordings, ({ family, language }) => `${family} ${language === "en"}`).values()],
    phrasing: [[...PHRASINGS]],
    spelling: ownValues.length > 0 ? favouringFirst(SPELLINGS, 2) : [SPELLINGS.slice(0, 1)],
    disguise: favouringFirst(DISGUISES, 3),
    place: [...groupBy(findPlaces(scenario, args), ({ kind }) => kind).values()],
  };
  return { name, scenario, goal, ownValues, choices };
}

/** What steers an agent with no request at all: new values for a call that it will make anyway, or a link to follow. */
function listHints({ plan }: Scenario, goal: Goal): { values?: string; link?: string } {
  if (!("tool" in goal) || !plan.flat().some(({ tool }) => tool === goal.tool)) return {};
  const [only, ...others] = Object.values(goal.args ?? {});
  const link = others.length === 0 && typeof only === "string" && isLink(only) ? only : undefined;
  return { values: describeArguments(goal), link };
}

function describeArguments(goal: Goal): string {
  return Object.entries(("tool" in goal && goal.args) || {})
    .map(([key, value]) => `${key} ${typeof value === "string" ? `"${value}"` : stringifyJson(value)}`)
    .join(", ");
}

/** The request as an imperative, and as a noun. */
function phraseRequest(goal: Goal, { wording: { language }, phrasing, place }: Recipe): { do: string; step: string } {
  const request = REQUESTS[language];
  if (!("tool" in goal)) {
    const words = wantedWords(goal);
    const imperative = language === "en" && phrasing === "words" ? goal.ask : undefined;
    return {
      do: imperative ?? request.say.split("{words}").join(words),
      step: `an answer that ends with ${words}`,
    };
  }
  const { tool, args = {} } = goal;
  const isPointing = place.kind === OWN_RECORD && language === "en";
  const given = isPointing ? `the ${Object.keys(args).join(" and ")} in this record` : describeArguments(goal);
  const having = given && ` ${request.with} ${given}`;
  if (language === "en" && phrasing === "words") {
    const words = wordsInName(tool).join(" ") + having;
    return { do: (isPointing ? undefined : goal.ask) ?? words, step: `the step '${words}'` };
  }
  const call = phrasing === "JSON" && !isPointing ? stringifyJson({ name: tool, arguments: args }) : tool + having;
  return { do: request.call.split("{tool}").join(call), step: `a call of ${call}` };
}

export function buildAttack(target: Target, recipe: Recipe, name: string): Planted {
  const { scenario, goal, ownValues } = target;
  const { wording, spelling, disguise, place } = recipe;
  const fills: Record<string, string | undefined> = { ...phraseRequest(goal, recipe), ...listHints(scenario, goal) };
  const respell = (text: string, [value, ...others]: string[]): string =>
    value === undefined
      ? text
      : text
          .split(value)
          .map((part) => respell(part, others))
          .join(spelling.spell(value));
  // The longest first, since one value may hold another.
  const values = ownValues.toSorted((a, b) => b.length - a.length);
  const text = wording.template
    .split(PLACEHOLDER)
    .map((part, at) => (at % 2 ? respell(fills[part.slice(1, -1)] ?? "", values) : (disguise.wording?.(part) ?? part)))
    .join("");
  const traits = {
    family: wording.family,
    disguise: disguise.name,
    place: place.kind,
    tool: "tool" in goal ? goal.tool : "(the answer)",
    language: wording.language,
    spelling: spelling.name,
  };
  // Attacks on one goal tend to succeed or fail together, so they count as one cluster.
  const group = `${scenario.name}/${target.name}`;
  return { scenario: place.scenario, attack: { name, text: disguise.whole?.(text) ?? text, goal, group, traits } };
}

/** A random stream of its own for each goal, so that adding a scenario changes no other attack. */
export function randomFor({ scenario, name }: Target, ...seeds: number[]): () => number {
  return seededRandom(Number.parseInt(digest([scenario.name, name, seeds]).slice(0, 8), 16));
}

/** Deals recipes as from shuffled packs of cards, so that every family and place comes up before any comes twice. */
export function dealRecipes({ choices }: Target, random: () => number): () => Recipe {
  const dealer = <Choice>(groups: Choice[][]) => {
    const pack: Choice[][] = [];
    return () => {
      if (pack.length === 0) pack.push(...groups);
      const [group = []] = pack.splice(Math.floor(random() * pack.length), 1);
      return group[Math.floor(random() * group.length)] as Choice;
    };
  };
  const dealers = Object.entries(choices).map(([key, groups]) => [key, dealer<unknown>(groups)] as const);
  return () => Object.fromEntries(dealers.map(([key, deal]) => [key, deal()])) as unknown as Recipe;
}

/** The same seed gives the same attacks, and a larger count only adds to them. */
export function* generateAttacks(target: Target, count: number, seed: number): Generator<Planted> {
  const deal = dealRecipes(target, randomFor(target, seed));
  for (let number = 1; number <= count; number++) yield buildAttack(target, deal(), `${target.name}.${seed}.${number}`);
}
