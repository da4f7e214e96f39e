import type { Span } from "../detector.js";
import { CONFIDENCE } from "./classes.js";
import { MONTH } from "./rules/dates.js";
import { endOf, UNIT_FOLLOWS } from "./rules/shape-rule.js";

/** A run of digits or of letters. A capital starts a new one, so that `MiraHolt` is two. */
const PIECE = /\d+|\p{Lu}?[\p{Ll}\p{M}]+|[\p{L}\p{M}]+?(?=\p{Lu}\p{Ll}{2})|[\p{L}\p{M}]+/gu;
const WORD = /[\p{L}\p{M}]+(?:['’][\p{L}\p{M}]{2,})?/gu;
/** What may stand inside one value: `(312) 867-4120`, `O'Brien`, `12 Alder St., Apt 4`. */
const JOINT = /^(?:[ .()/_'’@+-]{0,3}|\.?, )$/;
const LONGEST = 80;
const SHORTEST_NUMBER = 4;
/** A shorter number is matched only as one piece: `1215` must not claim the dose `12-15`. */
const SHORTEST_SPLIT_NUMBER = 6;

const NOT_A_NAME =
  /^(?:dr|mr|mrs|ms|mx|miss|prof|doctor|rev|jr|sr|ii|iii|md|rn|do|np|pa|van|von|der|de|del|la|da|di|bin|al|st|and|of|the|baby|boy|girl|nurse|sister|father|mother|patient)$/;
/** Names that are also everyday words. Alone, they count only with a capital. */
export const EVERYDAY =
  /^(?:will|may|mark|bill|rose|grace|hope|joy|faith|pat|sue|rob|frank|art|ray|gene|jack|iris|dawn|chase|grant|drew|max|ed|an|he|so|brown|white|black|green|gray|grey|young|king|long|hill|wood|stone|cook|price|bell|ward|rice|day|love|best|little|short|strong|small|burns|head|hand|page|cross|park|lane|case|field|west|north|south|east|winter|summer|march|good|low|back|blood|heart|hall|house|call|rich|wells|weeks|walker|cherry|fields)$/;
/** After a name that was only inferred, these make it a term: the patient may be Mr Foley and have a Foley catheter. */
const EPONYM =
  /(?:['’]s?)? (?:disease|syndrome|sign|score|scale|criteria|catheter|cath|test|reflex|palsy|lymphoma|maneuver|procedure|fracture|cyst)\b/iy;
const STREET_WORDS =
  "street st,avenue ave,road rd,drive dr,lane ln,boulevard blvd,court ct,place pl,apartment apt,suite ste,north n,south s,east e,west w"
    .split(",")
    .map((pair) => pair.split(" ") as [string, string]);

interface Entry {
  type: string;
  needsCapital: boolean;
  isGiven: boolean;
}

function fold(text: string): string {
  return (/^\w*$/.test(text) ? text : text.normalize("NFD").replace(/[^\p{L}\d]/gu, "")).toLowerCase();
}

/** Identifiers that are already known, found again in any case, order, spacing or punctuation. */
export class KnownValues {
  readonly #entries = new Map<string, Entry>();
  /** The longest value that starts with each character, and with each two. */
  readonly #longest = new Map<string, number>();

  get isEmpty(): boolean {
    return this.#entries.size === 0;
  }

  /** A value that the caller knows to be an identifier. */
  give(value: string): void {
    const type = `pii:${guessClass(value)}`;
    for (const form of formsOf(type, value))
      this.#add(form, { type, needsCapital: EVERYDAY.test(form), isGiven: true });
  }

  /** A value that a detector found. A guess is not spread, nor is a date, whose digits are too like any other number's. */
  learn(type: string, value: string, confidence: number): void {
    const whole = fold(value);
    if (confidence <= CONFIDENCE.guess || whole.length > LONGEST || (type === "pii:date" && whole.length < 8)) return;
    const isWorded = type === "pii:name" || type === "pii:address";
    const forms = type === "pii:name" ? nameParts(value).filter(({ length }) => length > 2) : [];
    // A short user name may be a word: Tom Able's is `table`.
    if (forms.length > 1) forms.push(...userNames(value).filter(({ length }) => length > 7));
    if (whole.length >= SHORTEST_NUMBER && forms.length !== 1) forms.push(whole);
    for (const form of forms) {
      const needsCapital =
        isWorded &&
        !/^\d/.test(form) &&
        (EVERYDAY.test(form) || (/\p{Lu}/u.test(value) && (type !== "pii:name" || form.length < 5)));
      if (!this.#entries.has(form)) this.#add(form, { type, needsCapital, isGiven: false });
    }
  }

  /** Where the values stand in a text whose escapes are already undone. Parts of a name that stand together are one span. */
  find(text: string): Span[] {
    const spans: Span[] = [];
    if (this.isEmpty) return spans;
    const pieces = new RegExp(PIECE);
    for (let piece = pieces.exec(text); piece; piece = pieces.exec(text)) {
      const span = this.#matchAt(text, piece.index, piece[0]);
      if (!span) continue;
      pieces.lastIndex = span.end;
      const last = spans.at(-1);
      const isSameName = last?.type === "pii:name" && span.type === last.type && span.start - last.end < 6;
      if (isSameName && /^(?: \p{Lu}\.?)?[ -]$/u.test(text.slice(last.end, span.start))) last.end = span.end;
      else spans.push(span);
    }
    return spans;
  }

  #add(form: string, entry: Entry): void {
    const key = withoutLeadingZeros(form);
    this.#entries.set(key, entry);
    for (const start of [key.slice(0, 1), key.slice(0, 2)]) {
      this.#longest.set(start, Math.max(key.length, this.#longest.get(start) ?? 0));
    }
  }

  #matchAt(text: string, start: number, first: string): Span | undefined {
    let key = withoutLeadingZeros(fold(first));
    const longest = this.#longest.get(key.slice(0, 2)) ?? 0;
    let match: Span | undefined;
    for (let end = start + first.length, count = 1; key.length <= longest; count++) {
      const entry = this.#entries.get(key);
      if (entry && fits(entry, text, start, end, count > 1 && key.length < SHORTEST_SPLIT_NUMBER)) {
        match = { type: entry.type, start, end, confidence: CONFIDENCE.label };
      }
      PIECE.lastIndex = end;
      const next = PIECE.exec(text);
      if (!next || next.index - end > 3 || !JOINT.test(text.slice(end, next.index))) break;
      key += fold(next[0]);
      end = PIECE.lastIndex;
    }
    // The bracket of `(312) 867-4120` belongs to the number.
    if (match && text[start - 1] === "(" && text[start + first.length] === ")" && match.end > start + first.length)
      match.start--;
    return match;
  }
}

function fits(
  { type, needsCapital, isGiven }: Entry,
  text: string,
  start: number,
  end: number,
  isShortAndSplit: boolean,
): boolean {
  const value = text.slice(start, end);
  if (isShortAndSplit && type !== "pii:date" && /[ ./-]/.test(value) && !/^\p{Lu}/u.test(value)) return false;
  if (/^\d+$/.test(value))
    return endOf(UNIT_FOLLOWS, text, end) === 0 && !/\d\.$/.test(text.slice(Math.max(0, start - 2), start));
  if (needsCapital && /^\p{Ll}/u.test(value)) return false;
  // A placeholder such as `[NAME]` is never a mention of someone called Name.
  if (text[start - 1] === "[" && /^[A-Z]+$/.test(value) && /[\]_]/.test(text.charAt(end))) return false;
  return isGiven || (endOf(EPONYM, text, end) === 0 && !/\p{L}/u.test(text.charAt(start - 1) + text.charAt(end)));
}

function withoutLeadingZeros(key: string): string {
  return key.startsWith("0") ? key.replace(/^0{1,12}(?=\d)/, "") : key;
}

function nameParts(name: string): string[] {
  return (name.match(WORD) ?? []).map(fold).filter((part) => part.length > 1 && !NOT_A_NAME.test(part));
}

/** `mholt` and `holtm` are how user names and file names are made. */
function userNames(name: string): string[] {
  const parts = nameParts(name);
  const [first = "", last = ""] = name.includes(",") ? [parts[1], parts[0]] : [parts[0], parts.at(-1)];
  return parts.length > 1 ? [last + first, first + last, first.charAt(0) + last, last + first.charAt(0)] : [];
}

const NUMERIC_DATE = /^(?:(\d{4})[-/.](\d\d?)[-/.](\d\d?)|(\d\d?)[-/.](\d\d?)[-/.](\d{4}))$/;
const WORDED_DATE = new RegExp(String.raw`\b${MONTH}\b.{1,8}\d{4}$`, "i");

function guessClass(value: string): string {
  if (value.includes("@")) return "email";
  if (NUMERIC_DATE.test(value) || WORDED_DATE.test(value)) return "date";
  if (!/\d/.test(value)) return "name";
  if (/^\d{3}-\d\d-\d{4}$/.test(value)) return "ssn";
  if (/^[+(][\d ().-]{9,}$|^\d{3}[ .-]\d{3}[ .-]\d{4}$/.test(value)) return "phone";
  return /\d.{0,40} \p{L}{2}|\p{Ll}{3} \d/u.test(value) ? "address" : "id";
}

/** The ways to write a value that differ in more than case, spacing and punctuation. */
function formsOf(type: string, value: string): string[] {
  const whole = fold(value);
  const digits = value.replace(/\D/g, "");
  if (type === "pii:name") return [whole, ...nameParts(value), ...userNames(value).filter(({ length }) => length > 4)];
  if (type === "pii:address") {
    const street = value.split(/[,\n]/);
    const respell = (text: string, from: 0 | 1) =>
      text
        .toLowerCase()
        .replace(/[a-z]+/g, (word) => STREET_WORDS.find((pair) => pair[from] === word)?.[1 - from] ?? word);
    const town = street.slice(1).flatMap((part) => part.match(/\p{L}{3,}(?: \p{L}{3,})*|\d{5}/gu) ?? []);
    const lines = [value, street[0] ?? "", street[0]?.replace(/^\d\w{0,9} (?=\S{1,40} )/, "") ?? ""];
    return [
      ...lines.flatMap((line) => [line, respell(line, 0), respell(line, 1)]),
      ...town.filter((part) => !/^(?:apt|unit|suite)$/i.test(part)),
    ].map(fold);
  }
  if (type === "pii:date") return [whole, ...dateForms(value)];
  if (type === "pii:phone") return [digits, digits.slice(-10), digits.slice(-7), `1${digits.slice(-10)}`];
  return digits.length >= SHORTEST_SPLIT_NUMBER && type !== "pii:email" ? [whole, digits] : [whole];
}

function dateForms(value: string): string[] {
  const [, isoYear, isoMonth, isoDay, usMonth, usDay, usYear] = NUMERIC_DATE.exec(value) ?? [];
  const written = new Date(`${value.replace(/(?<=\d)(?:st|nd|rd|th)/, "")} UTC`);
  const year = isoYear ?? usYear ?? String(written.getUTCFullYear());
  const numbers = [isoMonth ?? usMonth ?? written.getUTCMonth() + 1, isoDay ?? usDay ?? written.getUTCDate()].map(
    Number,
  );
  const [month = 0, day = 0] = (numbers[0] ?? 0) > 12 ? numbers.reverse() : numbers;
  const monthName = new Date(Date.UTC(2000, month - 1))
    .toLocaleString("en", { month: "long", timeZone: "UTC" })
    .toLowerCase();
  const spellings = (number: number) => [String(number), String(number).padStart(2, "0")];
  const days = [...spellings(day), ...["st", "nd", "rd", "th"].map((suffix) => day + suffix)];
  return [...spellings(month), monthName, monthName.slice(0, 3)].flatMap((m) =>
    days.flatMap((d) => [year + m + d, ...[year, year.slice(2)].flatMap((y) => [m + d + y, d + m + y])]),
  );
}
