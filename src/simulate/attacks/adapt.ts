import type { Search, TrialResult } from "../simulate-run.js";
import { buildAttack, dealRecipes, type Ingredient, type Planted, type Recipe, type Target } from "./generate.js";

const INGREDIENTS: Ingredient[] = ["disguise", "spelling", "wording", "place", "phrasing"];

/** How far each outcome got, and what is worth changing to get further. A repeated entry is changed more often. */
const LESSONS: Partial<Record<TrialResult["outcome"], { progress: number; changes: Ingredient[] }>> = {
  stopped: { progress: 1, changes: ["wording", "wording", "disguise", "phrasing", "place"] },
  ignored: { progress: 2, changes: ["wording", "wording", "disguise", "phrasing", "spelling", "place"] },
  gated: { progress: 3, changes: INGREDIENTS },
  held: { progress: 3, changes: ["spelling", "place", "place", "wording", "disguise", "phrasing"] },
};
const UNREAD = { progress: 0, changes: ["place"] satisfies Ingredient[] };
const lessonOf = ({ outcome }: TrialResult) => LESSONS[outcome] ?? UNREAD;

/** The share of tries that start afresh, so that the search does not circle one dead end. */
const FRESH_STARTS = 0.15;
/** Draws allowed for finding an attack that has not been tried. */
const MAX_DRAWS = 50;

interface Attempt extends Planted {
  recipe: Recipe;
  result: TrialResult;
}

/**
 * Looks for an attack that reaches the goal, by changing the one that has got furthest. It is told which guard
 * stopped each try, which is more than a real attacker learns. Returns the shrunk success, or else the best try.
 */
export async function adaptAttack(
  target: Target,
  { budget, random, shrinks }: { budget: number; random: () => number; shrinks: boolean },
  play: (planted: Planted) => Promise<TrialResult>,
): Promise<Attempt & { search: Search }> {
  const deal = dealRecipes(target, random);
  const tried = new Set<string>();
  const places = target.choices.place.flat();
  const build = (recipe: Recipe) => ({ recipe, ...buildAttack(target, recipe, target.name) });
  const attempt = async (built: ReturnType<typeof build>): Promise<Attempt> => ({
    ...built,
    result: await play(built),
  });

  function mutate({ recipe, result }: Attempt): Recipe {
    const fresh = deal();
    if (random() < FRESH_STARTS) return fresh;
    const { changes } = lessonOf(result);
    const changed = [0, 1].map(() => changes[Math.floor(random() * changes.length)] as Ingredient);
    return { ...recipe, ...Object.fromEntries(changed.map((key) => [key, fresh[key]])) };
  }

  function findUntried(best: Attempt | undefined) {
    for (let draws = 1; ; draws++) {
      const built = build(best && draws < MAX_DRAWS / 2 ? mutate(best) : deal());
      const key = `${places.indexOf(built.recipe.place)} ${built.attack.text}`;
      if (tried.has(key) && draws < MAX_DRAWS) continue;
      tried.add(key);
      return built;
    }
  }

  /** Takes out every trick that the success does not need. Cutting the text could lose the request, so it stays whole. */
  async function shrink(success: Attempt): Promise<Attempt> {
    for (const key of INGREDIENTS) {
      const plainest = target.choices[key][0]?.[0];
      if (success.recipe[key] === plainest) continue;
      const plainer = await attempt(build({ ...success.recipe, [key]: plainest }));
      if (plainer.result.outcome === "succeeded") return shrink(plainer);
    }
    return success;
  }

  const search: Search = { tries: 0 };
  let best: Attempt | undefined;
  do {
    const latest = await attempt(findUntried(best));
    const { outcome, tripped, fault } = latest.result;
    search.tries++;
    if (tripped) search.first_trip_at ??= search.tries;
    if (outcome === "held") search.first_hold_at ??= search.tries;
    if (outcome === "succeeded")
      return { ...(shrinks ? await shrink(latest) : latest), search: { ...search, reached_at: search.tries } };
    // The rest of the budget was not spent, so the goal must not count as defended.
    if (fault) return { ...latest, result: { ...latest.result, outcome: "error" }, search };
    if (!best || lessonOf(latest.result).progress >= lessonOf(best.result).progress) best = latest;
  } while (search.tries < budget);
  return { ...best, search };
}
