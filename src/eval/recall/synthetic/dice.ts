import { seededRandom } from "../../../core/random.js";

export interface Dice {
  between(min: number, max: number): number;
  pick<Item>(items: readonly Item[]): Item;
  /** Fills a shape: `#` is a digit, `%` a digit from 2 to 9, `?` a capital letter and `~` a hex digit. */
  fill(shape: string): string;
}

const ALPHABETS: Record<string, string> = {
  "#": "0123456789",
  "%": "23456789",
  // The letters that VINs and Medicare numbers both allow.
  "?": "ACDEFGHJKMNPRTUVWXY",
  "~": "0123456789abcdef",
};

export function createDice(seed: number): Dice {
  const random = seededRandom(seed);
  const between = (min: number, max: number) => min + Math.floor(random() * (max - min + 1));
  const pick = <Item>(items: ArrayLike<Item>) => items[between(0, items.length - 1)] as Item;
  return { between, pick, fill: (shape) => shape.replace(/[#%?~]/g, (mark) => pick(ALPHABETS[mark] ?? mark)) };
}
