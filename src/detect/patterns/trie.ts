export const ROOT = 0;

export const MAX_NODES = 0x8000;
/** The commonest characters get a column in a table. Column 0 stays empty, for those that no term has. */
const COLUMNS = "abcdefghijklmnopqrstuvwxyz,:.[<";
const ROW_SHIFT = 5;
const ROW = 1 << ROW_SHIFT;
const SYMBOL_BITS = 12;
const SLOT_BITS = 16;

/** A trie over characters, whose nodes are numbers. */
export class Trie {
  readonly #table = new Uint16Array(MAX_NODES * ROW);
  /** The other edges, hashed: a key, then its child. A `Map` made text in other scripts several times slower. */
  readonly #slots = new Int32Array(2 << SLOT_BITS);
  readonly #symbols = new Uint16Array(0x10000);
  #symbolCount = ROW;
  #nodeCount = 1;

  constructor() {
    for (let at = 0; at < COLUMNS.length; at++) this.#symbols[COLUMNS.charCodeAt(at)] = at + 1;
  }

  /** What `next` takes for this character. */
  symbolFor(character: number): number {
    return this.#symbols[character] ?? 0;
  }

  /** The child for this symbol, or `ROOT` if there is none. */
  next(node: number, symbol: number): number {
    if (symbol < ROW) return this.#table[(node << ROW_SHIFT) | symbol] as number;
    return this.#slots[this.#slotFor(node, symbol) + 1] as number;
  }

  /** The child for this character, added if need be. */
  grow(node: number, character: number): number {
    this.#symbols[character] ||= this.#symbolCount++;
    const symbol = this.symbolFor(character);
    const existing = this.next(node, symbol);
    if (existing !== ROOT) return existing;
    if (this.#nodeCount === MAX_NODES || symbol >> SYMBOL_BITS > 0) throw new RangeError("The trie is full.");
    if (symbol < ROW) this.#table[(node << ROW_SHIFT) | symbol] = this.#nodeCount;
    else this.#slots.set([(node << SYMBOL_BITS) | symbol, this.#nodeCount], this.#slotFor(node, symbol));
    return this.#nodeCount++;
  }

  /** The slot that holds this edge, or the empty one where it belongs. */
  #slotFor(node: number, symbol: number): number {
    const key = (node << SYMBOL_BITS) | symbol;
    let slot = (Math.imul(key, 0x9e3779b1) >>> (32 - SLOT_BITS)) << 1;
    while (this.#slots[slot] !== key && this.#slots[slot] !== 0) slot = (slot + 2) & (this.#slots.length - 1);
    return slot;
  }
}
