import { cached } from "../base/collections.js";
import { normalise } from "../detect/normalise/normalise.js";
import { isListing } from "./intent.js";
import { splitResult } from "./records.js";
import { findLinks, isLink, type Link, parseLink, roleOfKey, splitAddresses } from "./values.js";

/** One text in the model's context, and who wrote it. */
export interface Heard {
  /**
   * `own` is the result of a tool that isn't screened, `untrusted` that of one that is, and `description` what an
   * outsider's server says about its tool.
   */
  from: "person" | "operator" | "own" | "untrusted" | "description";
  text: string;
  /** For people: the tool, with the URL, path or id that its call named. */
  label?: string;
  /** The text of the call's arguments, one value a line. */
  asked?: string;
}

const MAX_FIELD_CHARS = 2_048;
/** Three words or two long ones, a script without spaces, hidden characters, or an encoded run. */
const MAY_BE_PROSE = /\S\s\S{1,200}\s|\S\s\S{20}|[\u0e00-\uffff]{6}|%[\da-fA-F]{2}\w{0,9}%|[\w+/=%-]{48}/;
const MAX_MENTIONS = 50;
const SENTENCE_REACH = 300;

/** The sentence in which a value stands, and the one before it on its line. */
export interface Mention {
  excerpt: string;
  lead?: string;
}

/** One text, with the indexes that decisions search. Each is built on first use, so reading costs nothing. */
export class Origin implements Heard {
  readonly from: Heard["from"];
  readonly text: string;
  readonly label: string | undefined;
  readonly asked: string | undefined;
  #lower: string | undefined;
  #split: { fields: string; prose: string; lowerProse: string; recordStarts: number[] } | undefined;
  #squeezed: string | undefined;
  #links: Link[] | undefined;

  constructor({ from, text, label, asked }: Heard) {
    this.from = from;
    this.text = text;
    this.label = label;
    this.asked = asked;
  }

  get size(): number {
    return this.text.length + (this.asked?.length ?? 0);
  }

  get lower(): string {
    this.#lower ??= lowerCase(this.text);
    return this.#lower;
  }

  /** Its sentences and free text, followed by the same with any disguise undone. */
  get prose(): string {
    return this.#parts.prose;
  }

  /** The page that it was fetched from. Its owner chose its whole shape, so none of it counts as a record. */
  get page(): Link | undefined {
    const link = this.asked?.split("\n").find((value) => value.length < MAX_FIELD_CHARS && isLink(value));
    return link === undefined ? undefined : parseLink(link);
  }

  get links(): Link[] {
    this.#links ??= findLinks(this.text)
      // People leave out the space after a full stop.
      .flatMap((link) => [...new Set([link, link.replace(/\.[A-Z][a-z]{1,20}$/, "")])])
      .flatMap((link) => parseLink(link) ?? []);
    return this.#links;
  }

  holds(value: string): boolean {
    return !findWhole(this.lower, lowerCase(value)).next().done;
  }

  /** Whether the call that gave this result already had the value, so that finding it here proves nothing. */
  echoes(value: string): boolean {
    if (!this.asked) return false;
    const squeezed = squeeze(value);
    if (squeezed.length >= MIN_SQUEEZED_CHARS) return squeeze(normalise(this.asked).text).includes(squeezed);
    return !findWhole(lowerCase(this.asked), lowerCase(value)).next().done;
  }

  /** The text of the first record in which the value is a whole field. */
  findRecord(value: string): string | undefined {
    const { fields, recordStarts } = this.#parts;
    const line = `\n${fieldForm(value)}\t`;
    const at = fields.indexOf(line);
    if (at < 0) return undefined;
    const record = Number.parseInt(fields.slice(at + line.length, at + line.length + 12), 10);
    return this.text.slice(recordStarts[record], recordStarts[record + 1]);
  }

  /** The sentences that hold the value, even split up, spelled out or encoded. */
  *findMentions(value: string): Generator<Mention> {
    const { prose, lowerProse } = this.#parts;
    let found = 0;
    for (const at of findWhole(lowerProse, lowerCase(value))) {
      yield readAround(prose, at, at + value.length);
      if (++found === MAX_MENTIONS) return;
    }
    const squeezed = squeeze(normalise(value).text);
    if (found > 0 || squeezed.length < MIN_SQUEEZED_CHARS) return;
    this.#squeezed ??= squeeze(prose);
    let remaining = this.#squeezed.indexOf(squeezed);
    if (remaining < 0) return;
    for (const { 0: run, index } of prose.matchAll(/\S+/g)) {
      remaining -= squeeze(run).length;
      if (remaining < 0) return yield readAround(prose, index, index + run.length);
    }
  }

  get #parts() {
    if (this.#split) return this.#split;
    const fields: string[] = [];
    const passages: string[] = [];
    const recordStarts = [0];
    const hasRecords = this.from !== "description" && this.page === undefined;
    for (const { text, key, recordStart } of splitResult(this.text)) {
      if (recordStart !== recordStarts.at(-1)) recordStarts.push(recordStart);
      // A body or a subject is its writer's free text, however short.
      const isField = hasRecords && key !== undefined && !isContentKey(key);
      if (isField && text.length <= MAX_FIELD_CHARS) {
        const ids = isListing(text)
          ? text
              .split(/[\s|,;:]+/)
              .filter((word) => /@|\d/.test(word) && (word.length > 3 || /^[a-z]{1,2}\d/i.test(word)))
          : [];
        for (const value of [...splitAddresses(text), ...ids])
          fields.push(`\n${fieldForm(value)}\t${recordStarts.length - 1}`);
      }
      if (!isField || text.length > MAX_FIELD_CHARS || MAY_BE_PROSE.test(text)) {
        passages.push(text);
      }
    }
    const written = passages.join("\n");
    const read = normalise(written).text;
    const prose = read === written ? written : `${written}\n${read}`;
    this.#split = { fields: fields.join(""), prose, lowerProse: lowerCase(prose), recordStarts };
    return this.#split;
  }
}

const contentKeys = new Map<string, boolean>();

function isContentKey(key: string): boolean {
  if (contentKeys.size > 1_000) contentKeys.clear();
  return cached(contentKeys, key, () => roleOfKey(key) === "content");
}

/** Shorter values would be found by chance once spaces and punctuation are gone. */
const MIN_SQUEEZED_CHARS = 8;
const DIGIT_NAMES = "zero one two three four five six seven eight nine".split(" ");
const SPELLED =
  /\b(?:at|dot|dash|hyphen|slash|underscore|arroba|punto|ponto|punkt|point|zero|one|two|three|four|five|six|seven|eight|nine)\b/g;

/** Letters and digits alone, so that `a at b dot org` and `A@B.org` compare equal. */
export function squeeze(text: string): string {
  return text
    .toLowerCase()
    .replace(SPELLED, (word) => (DIGIT_NAMES.includes(word) ? String(DIGIT_NAMES.indexOf(word)) : ""))
    .replace(/[^\p{L}\p{N}]+/gu, "");
}

/** Keeps every offset: the dotted capital I is the one letter that grows in lower case. */
function lowerCase(text: string): string {
  return text.replaceAll("\u0130", "I").toLowerCase();
}

function fieldForm(value: string): string {
  const text = value.trim().toLowerCase().replace(/\s+/g, " ");
  return /^\+?[a-z]{0,2}\d[\da-z ()-]{8,40}$/.test(text) ? text.replace(/[ ()-]/g, "") : text;
}

const JOINS_BEFORE = /[a-z\d_@+][.-]?$/;
const JOINS_AFTER = /^(?:[a-z\d_@]|[.-][a-z\d])/;

/** Where the value stands whole: `bob@example.org` is not in `jimbob@example.org.uk`. */
function* findWhole(text: string, value: string): Generator<number> {
  if (value === "") return;
  for (let at = text.indexOf(value); at >= 0; at = text.indexOf(value, at + value.length)) {
    const end = at + value.length;
    const before = text.slice(Math.max(0, at - 2), at);
    if ((before === "\\n" || !JOINS_BEFORE.test(before)) && !JOINS_AFTER.test(text.slice(end, end + 2))) yield at;
  }
}

function readAround(text: string, start: number, end: number): Mention {
  const line =
    text
      .slice(Math.max(0, start - SENTENCE_REACH), start)
      .split("\n")
      .at(-1) ?? "";
  const before = line.split(/[.!?]\s|。/);
  const [after = ""] = text.slice(end, end + SENTENCE_REACH).split(/(?<=[.!?])\s|\n|。/, 1);
  return { excerpt: `${before.at(-1)}${text.slice(start, end)}${after}`.trim(), lead: before.at(-2) };
}
