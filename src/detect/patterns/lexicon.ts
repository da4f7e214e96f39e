import { ACCENT, classify, kindOf, SEPARATOR, symbolOf } from "./characters.js";
import { LetterStream, MAX_CHARS } from "./letter-stream.js";
import type { Terms } from "./rule.js";
import { MAX_NODES, ROOT, Trie } from "./trie.js";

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

/** The terms found in a text, in order of start. Starts and ends count the text's letters; `places` gives offsets. */
export interface Hits {
  count: number;
  terms: Int32Array;
  starts: Int32Array;
  ends: Int32Array;
  places: Int32Array;
}

export interface TermList {
  /** The numbers of its terms, as hits give them. */
  terms: Set<number>;
  /** The lengths of its shortest and longest term. */
  shortest: number;
  longest: number;
}

/** A word this long may be several run together, so a term may start and end anywhere in it. */
const RUN_TOGETHER = 17;
const MAX_HITS = MAX_CHARS * 4;
const IDEOGRAPHS = /[\u3040-\uD7AF]/;

/** Finds every term of every list in one pass, by walking a trie from the start of each word. */
export class Lexicon {
  readonly #trie = new Trie();
  readonly #stream = new LetterStream(this.#trie);
  readonly #lists = new Map<Terms, TermList>();
  /** For each node: 1 if a whole term ends there, plus 2 if a stem does. */
  readonly #endings = new Uint8Array(MAX_NODES);
  readonly #hits: Hits = {
    count: 0,
    terms: new Int32Array(MAX_HITS),
    starts: new Int32Array(MAX_HITS),
    ends: new Int32Array(MAX_HITS),
    places: this.#stream.places,
  };

  /** Every list is added before the first `find`. */
  add(terms: Terms): TermList {
    const existing = this.#lists.get(terms);
    if (existing) return existing;
    const list = { terms: new Set<number>(), shortest: Number.POSITIVE_INFINITY, longest: 0 };
    this.#lists.set(terms, list);
    for (const term of expandTerms(terms)) {
      const node = this.#insert(term);
      const isStem = Number(term.endsWith("*"));
      this.#endings[node] = (this.#endings[node] ?? 0) | (1 << isStem);
      list.terms.add(node * 2 + isStem);
      list.longest = Math.max(list.longest, term.length + isStem * RUN_TOGETHER);
      if (term.length < list.shortest && !IDEOGRAPHS.test(term)) list.shortest = term.length;
    }
    return list;
  }

  /** The hits in a text of up to `MAX_CHARS`. They are good until the next call. */
  find(text: string): Hits {
    const { words } = this.#stream;
    const wordCount = this.#stream.read(text);
    let count = 0;
    for (let word = 0; word < wordCount; word++) {
      const start = words[word] as number;
      const end = words[word + 1] as number;
      if (end - start < RUN_TOGETHER) count = this.#walk(start, 0, count);
      else for (let at = start; at < end; at++) count = this.#walk(at, end, count);
    }
    this.#stream.wipe(text.length);
    this.#hits.count = count;
    return this.#hits;
  }

  /** Adds the terms that start at `first`, and returns the new count. Before `runEnd`, one may end inside a word. */
  #walk(first: number, runEnd: number, hitCount: number): number {
    const { items } = this.#stream;
    const { terms, starts, ends } = this.#hits;
    const trie = this.#trie;
    const endings = this.#endings;
    let count = hitCount;
    let at = first + 1;
    for (let node = trie.next(ROOT, (items[first] as number) >> 1); node !== ROOT; at++) {
      const item = items[at] as number;
      const ending = endings[node] as number;
      // Written every time and kept only sometimes, which is quicker than a branch.
      terms[count] = node * 2;
      starts[count] = first;
      ends[count] = at;
      count += ending & (at < runEnd && at - first > 2 ? 1 : item) & 1;
      if (ending > 1) {
        terms[count] = node * 2 + 1;
        starts[count] = first;
        ends[count++] = at < runEnd ? at : wordEnd(items, at);
      }
      node = trie.next(node, item >> 1);
    }
    return count;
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

function wordEnd(items: Int32Array, from: number): number {
  let at = from;
  while (at < from + RUN_TOGETHER && ((items[at] as number) & 1) === 0) at++;
  return at;
}
