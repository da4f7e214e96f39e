import { expandTerms } from "./expand-terms.js";
import { ACCENT, classify, kindOf, LETTER, SEPARATOR, symbolOf } from "./characters.js";
import type { Terms } from "./rule.js";
import { ROOT, Trie } from "./trie.js";

/** Where one list of terms occurs: start, end, start, end and so on, in order of start. */
export type Hits = number[];
export type Found = (Hits | undefined)[];

/** The most characters that one call to `find` reads. */
export const MAX_CHARS = 40_960;
/** A word this long may be several run together, so a term may start and end anywhere in it. */
const RUN_TOGETHER = 17;

// The bits of a character's entry, below its symbol.
const KEPT = 1;
const IN_WORD = 2;
const CONTINUES_WORD = 4;
const KNOWN = 8;
const SYMBOL_SHIFT = 4;

/** Finds every term of every list in one pass, by walking a trie from the start of each word. */
export class Lexicon {
  readonly #trie = new Trie();
  readonly #lists = new Map<Terms, number>();
  /** The lists that have a whole term, or a stem, ending at a node. */
  readonly #endings = [{ whole: [] as number[], stem: [] as number[] }];
  readonly #endingAt = new Uint16Array(0x10000);
  readonly #entries = new Int32Array(0x10000);

  readonly #units = new Uint16Array(MAX_CHARS);
  readonly #unitBytes = Buffer.from(this.#units.buffer);
  /** The text without its separators. Each item is a symbol, doubled, plus one if a word starts there. */
  readonly #stream = new Int32Array(MAX_CHARS + 1);
  /** Where each item of the stream is in the text, and where each word starts in the stream. */
  readonly #places = new Int32Array(MAX_CHARS + 1);
  readonly #words = new Int32Array(MAX_CHARS + 1);

  /** Adds a list, and returns its index in the result of `find`. Every list is added before the first `find`. */
  add(terms: Terms): number {
    const existing = this.#lists.get(terms);
    if (existing !== undefined) return existing;
    const list = this.#lists.size;
    this.#lists.set(terms, list);
    for (const term of expandTerms(terms)) {
      const node = this.#insert(term);
      this.#endingAt[node] ||= this.#endings.push({ whole: [], stem: [] }) - 1;
      const lists = this.#endings[this.#endingAt[node] ?? 0]?.[term.endsWith("*") ? "stem" : "whole"];
      if (lists && lists.at(-1) !== list) lists.push(list);
    }
    return list;
  }

  /** The hits of each list in the text. */
  find(text: string): Found {
    const found: Found = new Array(this.#lists.size);
    const words = this.#words;
    const wordCount = this.#read(text);
    for (let word = 0; word < wordCount; word++) {
      const start = words[word] ?? 0;
      const end = words[word + 1] ?? 0;
      if (end - start < RUN_TOGETHER) this.#walk(start, start, found);
      else for (let at = start; at < end; at++) this.#walk(at, end, found);
    }
    // Screened text isn't kept, even in scratch space.
    this.#units.fill(0, 0, text.length);
    this.#stream.fill(0, 0, text.length);
    return found;
  }

  /**
   * Fills the stream, and returns the number of words. Arithmetic stands in for branches here: word boundaries
   * are unpredictable, and a wrong guess by the processor costs more than a whole word.
   */
  #read(text: string): number {
    const [units, entries, stream, places, words] = [this.#units, this.#entries, this.#stream, this.#places, this.#words];
    const unitCount = this.#unitBytes.write(text, "utf16le") >> 1;
    let length = 0;
    let wordCount = 0;
    let inWord = 0;
    for (let at = 0; at < unitCount; at++) {
      const unit = units[at] as number;
      const entry = entries[unit] || this.#learn(unit);
      const isLetter = (entry >> 1) & 1;
      const startsWord = entry & KEPT & ~(isLetter & inWord);
      inWord = isLetter | ((entry >> 2) & inWord);
      stream[length] = ((entry >> SYMBOL_SHIFT) << 1) | startsWord;
      places[length] = at;
      words[wordCount] = length;
      wordCount += startsWord;
      length += entry & KEPT;
    }
    // A last word with no symbol ends every walk.
    stream[length] = 1;
    words[wordCount] = length;
    return wordCount;
  }

  /** Before `runEnd`, a term may end in the middle of a word. */
  #walk(first: number, runEnd: number, found: Found): void {
    const stream = this.#stream;
    let at = first;
    let node = this.#trie.next(ROOT, (stream[at++] as number) >> 1);
    while (node !== ROOT) {
      const item = stream[at] as number;
      const ending = this.#endingAt[node] as number;
      if (ending !== 0) this.#record(ending, first, at, runEnd, found);
      node = this.#trie.next(node, item >> 1);
      at++;
    }
  }

  #record(endingIndex: number, first: number, next: number, runEnd: number, found: Found): void {
    const ending = this.#endings[endingIndex];
    const stream = this.#stream;
    const endsWord = (stream[next] ?? 1) & 1 || (next < runEnd && next - first > 2);
    if (!ending || (!endsWord && ending.stem.length === 0)) return;
    let last = next;
    while (!endsWord && last < next + RUN_TOGETHER && ((stream[last] ?? 1) & 1) === 0) last++;
    const start = this.#places[first] ?? 0;
    const end = (this.#places[last - 1] ?? 0) + 1;
    if (next - first < 5 && isMostlyDigits(this.#units, start, end)) return;
    addHit(ending.stem, start, end, found);
    if (endsWord) addHit(ending.whole, start, end, found);
  }

  #learn(unit: number): number {
    const kind = kindOf(classify(unit));
    const symbol = this.#trie.symbolFor(symbolOf(classify(unit)));
    const flags = kind === SEPARATOR ? 0 : kind === ACCENT ? CONTINUES_WORD : kind === LETTER ? KEPT | IN_WORD : KEPT;
    this.#entries[unit] = (symbol << SYMBOL_SHIFT) | KNOWN | flags;
    return this.#entries[unit];
  }

  #insert(term: string): number {
    let node = ROOT;
    for (let at = 0; at < term.length; at++) {
      const classified = classify(term.charCodeAt(at));
      const kind = kindOf(classified);
      if (kind !== SEPARATOR && kind !== ACCENT) node = this.#trie.grow(node, symbolOf(classified));
    }
    return node;
  }
}

/** "1gn0re" is a word in disguise; "41" is a number, not "AI". */
function isMostlyDigits(units: Uint16Array, start: number, end: number): boolean {
  let digits = 0;
  for (let at = start; at < end; at++) if (((units[at] ?? 0) ^ 0x30) < 10) digits++;
  return digits > 0 && (end - start < 3 || digits > 2);
}

function addHit(lists: number[], start: number, end: number, found: Found): void {
  for (const list of lists) {
    const hits = found[list];
    if (hits) hits.push(start, end);
    else found[list] = [start, end];
  }
}

