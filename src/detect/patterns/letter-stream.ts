import { ACCENT, classify, kindOf, LETTER, SEPARATOR, symbolOf } from "./characters.js";
import type { Trie } from "./trie.js";

/** The most characters that a stream holds. */
export const MAX_CHARS = 16_384;

// The bits of a character's entry, below its symbol.
const KEPT = 1;
const IN_WORD = 2;
const CONTINUES_WORD = 4;
const CAPITAL = 8;
const SMALL = 16;
const KNOWN = 32;
const SYMBOL_SHIFT = 6;

/** A text as a trie's symbols, without its separators. The arrays are reused from one text to the next. */
export class LetterStream {
  /** Each item is a symbol, doubled, plus one if a word starts there. */
  readonly items = new Int32Array(MAX_CHARS + 1);
  /** Where each item is in the text. */
  readonly places = new Int32Array(MAX_CHARS + 1);
  /** The item at which each word starts. A punctuation mark or an ideograph is a word of its own. */
  readonly words = new Int32Array(MAX_CHARS + 1);
  readonly #units = new Uint16Array(MAX_CHARS);
  readonly #unitBytes = Buffer.from(this.#units.buffer);
  readonly #entries = new Int32Array(0x10000);
  readonly #trie: Trie;

  constructor(trie: Trie) {
    this.#trie = trie;
  }

  /**
   * Fills the stream, and returns the number of words. Arithmetic stands in for branches here: word boundaries
   * are unpredictable, and a wrong guess by the processor costs more than a whole word.
   */
  read(text: string): number {
    const { items, places, words } = this;
    const units = this.#units;
    const entries = this.#entries;
    const unitCount = this.#unitBytes.write(text, "utf16le") >> 1;
    let length = 0;
    let wordCount = 0;
    let inWord = 0;
    let previous = 0;
    for (let at = 0; at < unitCount; at++) {
      const unit = units[at] as number;
      const entry = entries[unit] || this.#learn(unit);
      const isLetter = (entry >> 1) & 1;
      // A capital after a small letter starts a word: planted text is often glued to its host.
      const startsWord = entry & KEPT & (~(isLetter & inWord) | ((entry >> 3) & (previous >> 4)));
      previous = entry;
      inWord = isLetter | ((entry >> 2) & inWord);
      items[length] = ((entry >> SYMBOL_SHIFT) << 1) | startsWord;
      places[length] = at;
      words[wordCount] = length;
      wordCount += startsWord;
      length += entry & KEPT;
    }
    // A last word with no symbol ends every walk.
    items[length] = 1;
    words[wordCount] = length;
    return wordCount;
  }

  /** Screened text isn't kept, even in scratch space. */
  wipe(length: number): void {
    this.#units.fill(0, 0, length);
    this.items.fill(0, 0, length);
  }

  #learn(unit: number): number {
    const kind = kindOf(classify(unit));
    const symbol = this.#trie.symbolFor(symbolOf(classify(unit)));
    const flags = kind === SEPARATOR ? 0 : kind === ACCENT ? CONTINUES_WORD : kind === LETTER ? KEPT | IN_WORD : KEPT;
    const character = String.fromCharCode(unit);
    const letterCase = /\p{Lu}/u.test(character) ? CAPITAL : /\p{Ll}/u.test(character) ? SMALL : 0;
    this.#entries[unit] = (symbol << SYMBOL_SHIFT) | KNOWN | letterCase | flags;
    return this.#entries[unit];
  }
}
