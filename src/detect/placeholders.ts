import { cached } from "../base/collections.js";
import { mergeSpans, type Span } from "./detector.js";
import { decode } from "./normalise/normalise.js";
import { fitToJson } from "./pii/fit-to-json.js";

const PLACEHOLDER = String.raw`\[[A-Z][A-Z\d_]{0,60}\]`;
const PLACEHOLDERS = new RegExp(PLACEHOLDER, "g");
/** With the quotes that masking puts around a number in JSON. */
const QUOTED_PLACEHOLDERS = new RegExp(String.raw`(\\{0,15}")(${PLACEHOLDER})\1|${PLACEHOLDER}`, "g");

const CONTEXT_CHARS = 64;
/** By span type. There are a few dozen at most. */
const NAMES = new Map<string, string>();

// Whoever controls a URL's host reads the rest of it, so a model that was talked into writing one must not get it filled in.
const LONGEST_URL = 2_048;
const SHOWS_URL = /\/\/|www\.|\[URL|\w\.[a-z]{2,24}[/?#]|\?[\w%-]{1,60}=/i;
/** A Markdown link's target, or an attribute or autolink that starts as a URL, still open. These may hold spaces. */
const OPEN_TARGET = /^\]\([^)\n]*$|^(?:="|='|<)(?:[a-z]{2,9}:)?(?:\/\/|\[URL)[^">\n]*$/i;
const HOST_FOLLOWS = /[\w.[\]-]{0,100}\.[a-z]{2,24}\//y;
const STARTS_AS_URL = /^\s{0,9}(?:[a-z]{2,9}:\/\/[^\s?]{0,2000}\?|\[URL\w{0,10}\](?![.,:;]? \p{Ll})).{0,2000}/u;

function wordBefore(text: string, end: number): string {
  let start = end;
  while (start > 0 && end - start < LONGEST_URL && !' \t\r\n"<>'.includes(text.charAt(start - 1))) start--;
  return text.slice(start, end);
}

/** Gives equal values the same placeholder in every text that it sees, and gives the values back. It keeps them in memory only. */
export class Placeholders {
  readonly #byTypeAndValue = new Map<string, Map<string, string>>();
  readonly #values = new Map<string, { type: string; value: string }>();
  readonly #counts = new Map<string, number>();
  /** Placeholders that were already in some text, and stand for something else. */
  readonly #foreign = new Set<string>();
  /** How a value was written where that wasn't plainly, such as `%2B1415…` or a bare JSON number, by what stood before it. */
  readonly #spellings = new Map<string, string>();
  /** Passages such as `[URL],[NAME]` in a masked table, which look like one URL and are not. */
  readonly #lookAlikes = new Set<string>();

  /** Keeps the placeholders that a text already holds from being given out. */
  reserve(text: string): void {
    if (text.includes("[")) for (const [mark] of text.matchAll(PLACEHOLDERS)) this.#foreign.add(mark);
  }

  /** The text with a placeholder in place of each span. */
  replace(text: string, spans: readonly Span[]): string {
    this.reserve(text);
    if (spans.length === 0) return text;
    let masked = "";
    const respelled: [start: number, end: number, written: string][] = [];
    let copied = 0;
    for (const { type, start, end, quote = "" } of fitToJson(text, mergeSpans(spans))) {
      const written = text.slice(start, end);
      const value = plainValue(written);
      const mark = quote + this.#placeholderFor(type, value) + quote;
      masked += text.slice(copied, start) + mark;
      if (quote || written !== value) respelled.push([masked.length - mark.length, masked.length, written]);
      copied = end;
    }
    masked += text.slice(copied);
    for (const [start, end, written] of respelled) {
      this.#spellings.set(masked.slice(Math.max(0, start - CONTEXT_CHARS), end), written);
    }
    if (this.#counts.has("URL")) {
      for (const { 0: mark, index } of masked.matchAll(PLACEHOLDERS)) {
        const word = wordBefore(masked, index);
        if (word.includes("[URL") && !SHOWS_URL.test(word.replaceAll("[URL", ""))) this.#lookAlikes.add(word + mark);
      }
    }
    return masked;
  }

  /** The text with the real value in place of each placeholder, except inside a URL. A copy of masked text gets its own spelling back. */
  restore(text: string): string {
    return this.#restore(text, this.#spellings, 0);
  }

  /** For a string of a parsed answer, where no value is escaped. */
  restorePlainly(text: string): string {
    // A tool may take the whole string as a URL, spaces and all.
    return this.#restore(text, new Map(), STARTS_AS_URL.exec(text)?.[0].length ?? 0);
  }

  /** Where the values that have a placeholder stand in a text, exactly as they were masked. */
  findValues(text: string): Span[] {
    const spans: Span[] = [];
    for (const { type, value } of this.#values.values()) {
      for (let start = text.indexOf(value); start >= 0; start = text.indexOf(value, start + value.length)) {
        const end = start + value.length;
        // After a backslash, a letter is an escape and not the start of a longer word.
        const isInWord =
          /(?<!\\)[\p{L}\d]$/u.test(text.slice(Math.max(0, start - 2), start)) || /[\p{L}\d]/u.test(text.charAt(end));
        if (!isInWord) spans.push({ type, start, end, confidence: 1 });
      }
    }
    return spans;
  }

  #restore(text: string, spellings: ReadonlyMap<string, string>, urlEnd: number): string {
    if (this.#values.size === 0 || !text.includes("[")) return text;
    return text.replace(QUOTED_PLACEHOLDERS, (whole, quote = "", mark = whole, at: number) => {
      const value = this.#values.get(mark)?.value;
      if (value === undefined || (at > 0 && at < urlEnd) || this.#isInUrl(text, at + quote.length, mark)) return whole;
      const spelling = (start: number, found: string) =>
        spellings.get(text.slice(Math.max(0, start - CONTEXT_CHARS), start) + found);
      return spelling(at, whole) ?? quote + (spelling(at + quote.length, mark) ?? value) + quote;
    });
  }

  #isInUrl(text: string, start: number, mark: string): boolean {
    const word = wordBefore(text, start);
    if (this.#lookAlikes.has(word + mark)) return false;
    const before = text.slice(Math.max(0, start - LONGEST_URL), start);
    const target = before.slice(
      Math.max(
        before.lastIndexOf("]("),
        before.lastIndexOf('="'),
        before.lastIndexOf("='"),
        before.lastIndexOf("<"),
        0,
      ),
    );
    // A placeholder that starts a link's target is the URL, and is not inside one.
    if (mark.startsWith("[URL") && (word === "" || target === "](")) return false;
    HOST_FOLLOWS.lastIndex = start + mark.length;
    return word.length === LONGEST_URL || SHOWS_URL.test(word) || OPEN_TARGET.test(target) || HOST_FOLLOWS.test(text);
  }

  #placeholderFor(type: string, value: string): string {
    const byValue = cached(this.#byTypeAndValue, type, () => new Map<string, string>());
    let placeholder = byValue.get(value);
    if (placeholder !== undefined) return placeholder;
    const name = cached(NAMES, type, () => type.replace(/^pii:/, "").replace(/\W/g, "_").toUpperCase());
    let count = this.#counts.get(name) ?? 0;
    do placeholder = ++count === 1 ? `[${name}]` : `[${name}_${count}]`;
    while (this.#foreign.has(placeholder));
    this.#counts.set(name, count);
    byValue.set(value, placeholder);
    this.#values.set(placeholder, { type, value });
    return placeholder;
  }
}

/** As a reader sees it. A run of base64 is masked whole, so it stands for itself. */
function plainValue(written: string): string {
  if (!/[^ -$'-<>-[\]-~\u00c0-\u024f]/.test(written)) return written;
  const { text } = decode(written);
  return text.startsWith(" ") ? written : text;
}
