import { ACCENT, classify, kindAt, kindOf, LETTER, SEPARATOR, symbolOf } from "./characters.js";
import type { Terms } from "./rule.js";

/** Where one list of terms occurs: start, end, start, end and so on, in order of start. */
export type Hits = number[];

/** A word this long may be several run together, so a term may start and end anywhere in it. */
const RUN_TOGETHER = 17;
const SLOT_BITS = 17;
const ROOT = 0;

/** Finds every term of every list in one pass, by walking a trie from the start of each word. */
export class Lexicon {
  /** An open-addressed table of edges. A slot holds the node that it leaves, then its symbol and target. */
  readonly #edges = new Int32Array(2 << SLOT_BITS);
  /** For each node, the lists that have a whole term or a stem ending there. */
  readonly #endings: ({ whole: number[]; stem: number[] } | undefined)[] = [undefined];
  readonly #lists = new Map<Terms, number>();

  /** Adds a list, and returns its index in the result of `find`. */
  add(terms: Terms): number {
    const existing = this.#lists.get(terms);
    if (existing !== undefined) return existing;
    const list = this.#lists.size;
    this.#lists.set(terms, list);
    for (const term of expandTerms(terms)) {
      const node = this.#insert(term);
      const ending = this.#endings[node] ?? { whole: [], stem: [] };
      this.#endings[node] = ending;
      const lists = term.endsWith("*") ? ending.stem : ending.whole;
      if (lists.at(-1) !== list) lists.push(list);
    }
    return list;
  }

  /** The hits of each list that start in this part of the text. */
  find(text: string, from: number, to: number): (Hits | undefined)[] {
    const found = new Array<Hits | undefined>(this.#lists.size);
    for (let at = from; at < to; ) {
      const kind = kindOf(classify(text.charCodeAt(at)));
      if (kind !== LETTER) {
        if (kind !== SEPARATOR && kind !== ACCENT) this.#walk(text, at, at, found);
        at++;
        continue;
      }
      const end = wordEnd(text, at + 1, to);
      if (end - at < RUN_TOGETHER) this.#walk(text, at, at, found);
      else for (; at < end; at++) this.#walk(text, at, end, found);
      at = end;
    }
    return found;
  }

  /** Before `runEnd`, a term may end in the middle of a word. */
  #walk(text: string, start: number, runEnd: number, found: (Hits | undefined)[]): void {
    let node = ROOT;
    for (let at = start; at < text.length; ) {
      const classified = classify(text.charCodeAt(at++));
      const kind = kindOf(classified);
      if (kind === SEPARATOR || kind === ACCENT) continue;
      node = (this.#edges[this.#slot(node, symbolOf(classified)) + 1] ?? 0) & 0xffff;
      if (node === ROOT) return;
      const ending = this.#endings[node];
      if (!ending || isMostlyDigits(text, start, at)) continue;
      const end = kind === LETTER && at >= runEnd ? wordEnd(text, at, at + RUN_TOGETHER) : at;
      if (at < runEnd && at - start < 3) continue;
      record(ending.stem, start, end, found);
      if (end === at || (end === at + 1 && kindAt(text, at) === ACCENT)) record(ending.whole, start, end, found);
    }
  }

  #insert(term: string): number {
    let node = ROOT;
    for (let at = 0; at < term.length; at++) {
      const classified = classify(term.charCodeAt(at));
      if (kindOf(classified) === SEPARATOR || kindOf(classified) === ACCENT) continue;
      const slot = this.#slot(node, symbolOf(classified));
      if (this.#edges[slot + 1] === 0) {
        if (this.#endings.length > 0xffff) throw new RangeError("The lexicon is full.");
        this.#edges[slot] = node;
        this.#edges[slot + 1] = (symbolOf(classified) << 16) | (this.#endings.push(undefined) - 1);
      }
      node = (this.#edges[slot + 1] ?? 0) & 0xffff;
    }
    return node;
  }

  /** The slot that holds this edge, or the empty one where it belongs. */
  #slot(node: number, symbol: number): number {
    const edges = this.#edges;
    let slot = (Math.imul((node << 16) | symbol, 0x9e3779b1) >>> (32 - SLOT_BITS)) << 1;
    for (let edge = edges[slot + 1] ?? 0; edge !== 0; edge = edges[slot + 1] ?? 0) {
      if (edge >>> 16 === symbol && edges[slot] === node) break;
      slot = (slot + 2) & (edges.length - 1);
    }
    return slot;
  }
}

function wordEnd(text: string, from: number, limit: number): number {
  const last = Math.min(limit, text.length);
  let at = from;
  while (at < last && kindOf(classify(text.charCodeAt(at))) >= LETTER) at++;
  return at;
}

/** "1gn0re" is a word in disguise; "41" is a number, not "AI". */
function isMostlyDigits(text: string, start: number, end: number): boolean {
  if (end - start > 4) return false;
  let digits = 0;
  for (let at = start; at < end; at++) if ((text.charCodeAt(at) ^ 0x30) < 10) digits++;
  return digits > 0 && (end - start < 3 || digits > 2);
}

function record(lists: number[], start: number, end: number, found: (Hits | undefined)[]): void {
  for (const list of lists) {
    const hits = found[list];
    if (hits) hits.push(start, end);
    else found[list] = [start, end];
  }
}

/** `"a (b|c)|d"` gives `a b`, `a c` and `d`. Groups don't nest. */
export function expandTerms(terms: Terms): string[] {
  const expanded: string[] = [];
  let partial = [""];
  for (const [piece] of terms.matchAll(/\([^()]*\)|\||[^(|]+/g)) {
    if (piece === "|") {
      expanded.push(...partial);
      partial = [""];
      continue;
    }
    const choices = piece.startsWith("(") ? piece.slice(1, -1).split("|") : [piece];
    const longer: string[] = [];
    for (const head of partial) for (const choice of choices) longer.push(head + choice);
    partial = longer;
  }
  return [...expanded, ...partial];
}
