import { seededRandom } from "../../../base/random.js";
import {
  passesDeaCheck,
  passesGs1Check,
  passesIbanCheck,
  passesLuhn,
  passesVinCheck,
} from "../../../detect/pii/checksums.js";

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

/** A shape for `Dice.fill`, or a function. */
export type Format = string | ((dice: Dice) => string);

const MONTHS = "January February March April May June July August September October November December".split(" ");
const GIVEN = "Mira Tobias Anjali Kwame Rosa Henrik Mei Darnell Yusuf Colleen José Oksana Grace Tuan Will Hope".split(
  " ",
);
const FAMILY = "Holt Okafor Lindqvist Nguyen Ramírez Patel Baker O'Rourke Haddad Kowalski Stone Zhao Whitfield".split(
  " ",
);
const STREETS = "Alder Quarry Harbor Linden Foundry Juniper Canal Orchard".split(" ");
const TOWNS = ["Duluth", "Yakima", "Marfa", "Bangor", "Coral Springs", "Elko", "Paducah", "Cedar Falls"];

export const given = ({ pick }: Dice) => pick(GIVEN);
export const family = ({ pick }: Dice) => pick(FAMILY);
export const town = ({ pick }: Dice) => pick(TOWNS);
export const street = ({ between, pick }: Dice) =>
  `${between(2, 4800)} ${pick(STREETS)} ${pick(["Street", "Ave", "Road", "Lane", "Blvd"])}`;
export const login = (dice: Dice) => `${given(dice)}.${family(dice)}`.toLowerCase();
export const quad = ({ between }: Dice) =>
  [between(11, 223), between(0, 255), between(0, 255), between(1, 254)].join(".");

/** A random date in a layout such as `{Month} {Dth}, {YYYY}`. */
export function date(layout: string): Format {
  return ({ between }) => {
    const [year, month, day] = [between(1938, 2026), between(1, 12), between(1, 28)];
    const name = MONTHS[month - 1] ?? "";
    const suffix = day > 3 && day < 21 ? "th" : (["th", "st", "nd", "rd"][day % 10] ?? "th");
    const parts: Record<string, string | number> = {
      YYYY: year,
      YY: String(year).slice(2),
      M: month,
      MM: String(month).padStart(2, "0"),
      Month: name,
      Mon: name.slice(0, 3),
      MON: name.slice(0, 3).toUpperCase(),
      D: day,
      DD: String(day).padStart(2, "0"),
      Dth: day + suffix,
    };
    return layout.replace(/\{(\w+)\}/g, (_, part: string) => String(parts[part]));
  };
}

/** Draws until the check digits come out right. */
const checked =
  (passes: (compact: string) => boolean) =>
  (shape: string): Format =>
  (dice) => {
    for (;;) {
      const value = dice.fill(shape);
      if (passes(value.replace(/\W/g, ""))) return value;
    }
  };

export const card = checked(passesLuhn);
export const iban = checked(passesIbanCheck);
export const vin = checked(passesVinCheck);
export const npi = checked((digits) => passesLuhn(`80840${digits}`));
export const dea = checked((value) => passesDeaCheck(value.slice(2)));
export const udi = checked((value) => passesGs1Check(value.slice(2, 16)));
