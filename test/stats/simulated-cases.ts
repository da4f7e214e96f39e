import { seededRandom } from "../../src/base/random.js";

export interface World {
  cases: number;
  /** The sizes of the clusters, used in turn. */
  sizes: number[];
  /** The chance that a case gives one result on every repeat, rather than a fresh one each time. */
  steadiness: number;
}

/** The share of seeded samples whose interval holds `truth`. */
export function coverage(world: World, truth: number, draw, intervalOf, samples = 600) {
  const random = seededRandom(world.cases + world.sizes.length);
  const names = Array.from({ length: world.cases }, (_, index) => String(index));
  let covered = 0;
  for (let sample = 0; sample < samples; sample++) {
    const observations = [];
    for (const [index, cluster] of names.entries()) {
      const steady = random() < world.steadiness ? draw(random(), cluster) : undefined;
      for (let repeat = 0; repeat < world.sizes[index % world.sizes.length]; repeat++) {
        observations.push(steady ?? draw(random(), cluster));
      }
    }
    const [low, high] = intervalOf(observations);
    if (low <= truth && truth <= high) covered += 1;
  }
  return covered / samples;
}

export const hitWith = (chance: number) => (roll: number, cluster: string) => ({ hit: roll < chance, cluster });

export const flipWith = (gain: number, loss: number) => (roll: number, cluster: string) => ({
  before: roll >= gain,
  after: roll < gain || roll >= gain + loss,
  cluster,
});
