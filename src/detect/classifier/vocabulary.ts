const LONGEST_PIECE = 20;
/** So many Latin letters in a row are several words, written in camel case or with no spaces at all. */
const RUN_TOGETHER_UNITS = 20;
const NEXT_WORD = /[A-Z]?[a-z]{1,20}(?=[A-Z])/y;
const EMPTY_HASH = 0x811c9dc5;
const extendHash = (hash: number, unit: number) => Math.imul(hash ^ unit, 0x01000193);
const WORD_START_HASH = extendHash(EMPTY_HASH, 0x2581);

/** How a weights file names a piece. `▁` at its start marks the start of a word. */
export function hashPiece(piece: string): number {
  let hash = EMPTY_HASH | 0;
  for (let index = 0; index < piece.length; index++) hash = extendHash(hash, piece.charCodeAt(index));
  return hash;
}

/** Splits words into known pieces. It holds hashes only: building a Map of every piece would triple the load time. */
export class Vocabulary {
  /** Open addressing: pairs of a hash and its piece's id plus one. */
  private readonly slots: Int32Array;
  private readonly shift: number;
  private readonly prefixHashes = new Int32Array(LONGEST_PIECE);

  constructor(hashes: Int32Array) {
    const bits = Math.ceil(Math.log2(hashes.length + 1)) + 1;
    this.shift = 32 - bits;
    this.slots = new Int32Array(2 << bits);
    for (let id = 0; id < hashes.length; id++) {
      const hash = hashes[id] as number;
      const slot = this.slotOf(hash);
      if (this.slots[slot + 1] !== 0) continue;
      this.slots[slot] = hash;
      this.slots[slot + 1] = id + 1;
    }
  }

  /** Appends the pieces of `text[start, end)`, longest first, after mapping each unit through `lowerCase`. */
  split(text: string, start: number, end: number, startsWord: boolean, lowerCase: Uint16Array, ids: number[]): void {
    let at = start;
    if (end - start >= RUN_TOGETHER_UNITS && text.charCodeAt(start) < 0x80) {
      while (at < end) {
        NEXT_WORD.lastIndex = at;
        const limit = NEXT_WORD.test(text) ? Math.min(end, NEXT_WORD.lastIndex) : end;
        const append = (seed: number) => this.appendLongest(text, at, limit, seed, lowerCase, ids);
        at += append(WORD_START_HASH) || append(EMPTY_HASH) || 1;
      }
    } else if (startsWord) at += this.appendLongest(text, at, end, WORD_START_HASH, lowerCase, ids);
    while (at < end) at += this.appendLongest(text, at, end, EMPTY_HASH, lowerCase, ids) || 1;
  }

  /** The id of a piece that is one UTF-16 unit, or -1. */
  idOfUnit(unit: number): number {
    return this.idOf(extendHash(EMPTY_HASH, unit));
  }

  private appendLongest(text: string, at: number, end: number, seed: number, lowerCase: Uint16Array, ids: number[]) {
    const limit = Math.min(end - at, LONGEST_PIECE);
    let hash = seed;
    for (let offset = 0; offset < limit; offset++) {
      hash = extendHash(hash, lowerCase[text.charCodeAt(at + offset)] as number);
      this.prefixHashes[offset] = hash;
    }
    for (let length = limit; length > 0; length--) {
      const id = this.idOf(this.prefixHashes[length - 1] as number);
      if (id < 0) continue;
      ids.push(id);
      return length;
    }
    return 0;
  }

  private idOf(hash: number): number {
    return (this.slots[this.slotOf(hash) + 1] as number) - 1;
  }

  private slotOf(hash: number): number {
    const { slots } = this;
    let slot = (Math.imul(hash, 0x9e3779b1) >>> this.shift) << 1;
    while (slots[slot + 1] !== 0 && slots[slot] !== hash) slot = (slot + 2) & (slots.length - 1);
    return slot;
  }
}
