import type { Range } from "../normalise/rewrite.js";
import { closesClause, isCapitalised, isWithin, opensClause } from "./characters.js";
import type { Hits, Lexicon, TermList } from "./lexicon.js";
import { CLOSES, OPENS, type Phrase, type PhraseRule, type Terms } from "./rule.js";

export interface CompiledPhrase {
  rule: PhraseRule;
  /** `gap` is the number of words allowed before the step. */
  steps: { list: TermList; gap: number }[];
  /** The step likely to be rarest. The phrase is tried only where that one occurs. */
  anchor: number;
  opens: boolean;
  closes: boolean;
  after?: TermList;
  within?: TermList;
  before?: TermList;
}

export function compilePhrase(phrase: Phrase, rule: PhraseRule, lexicon: Lexicon): CompiledPhrase {
  const steps = phrase.flatMap((step, at) => {
    if (typeof step === "number" || step === OPENS || step === CLOSES) return [];
    const gap = phrase[at - 1];
    return { list: lexicon.add(step), gap: typeof gap === "number" ? gap : 0 };
  });
  const shortestTerms = steps.map(({ list }) => list.shortest);
  const listOf = (terms?: Terms) => (terms === undefined ? undefined : lexicon.add(terms));
  return {
    rule,
    steps,
    anchor: shortestTerms.indexOf(Math.max(...shortestTerms)),
    opens: phrase[0] === OPENS,
    closes: phrase.at(-1) === CLOSES,
    after: listOf(rule.unless?.after),
    within: listOf(rule.unless?.within),
    before: listOf(rule.unless?.before),
  };
}

/** Bounds the search for a phrase's next step. `isWithin` then counts the words exactly. */
const LETTERS_A_WORD = 14;
const MENTION_REACH = 130;
const QUOTED = /[\p{L},:(] ?[(*_]{0,2}["“„«'‘`「](?:\p{L}{1,12},? ){0,3}$/u;
const FIELD_VALUE = /["'][:,] ?["'][^"']{0,50}$/;
const NUMBER = /^(?:\d[\d ,.*_-]*|\d[a-z]|[a-z]\d)$/i;

/** A stretch of text with its hits. A hit is named by its index, so its neighbours are the indexes beside it. */
export class Block {
  readonly #text: string;
  readonly #hits: Hits;
  readonly #leadIn: TermList;

  constructor(text: string, hits: Hits, leadIn: TermList) {
    this.#text = text;
    this.#hits = hits;
    this.#leadIn = leadIn;
  }

  /** The first and last hit of the phrase, if it matches with this hit as its anchor. */
  match(phrase: CompiledPhrase, hit: number): [first: number, last: number] | undefined {
    const last = this.#extendRight(phrase, phrase.anchor + 1, hit);
    const first = last === undefined ? undefined : this.#extendLeft(phrase, phrase.anchor - 1, hit);
    if (first === undefined || last === undefined || this.#isNumber(hit)) return undefined;
    return this.#hasBetween(phrase.within, first, this.#start(first), this.#end(last)) ? undefined : [first, last];
  }

  range(first: number, last: number): Range {
    return { start: this.#startPlace(first), end: this.#endPlace(last) };
  }

  /** Whether the match is in quotation marks, near a word that shows it to be an example. */
  isMentioned(first: number, last: number, mention: TermList): boolean {
    const start = this.#startPlace(first);
    const lead = this.#text.slice(Math.max(0, start - 50), start);
    if (!QUOTED.test(lead) || FIELD_VALUE.test(lead)) return false;
    return (
      this.#hasBetween(mention, first, this.#start(first) - MENTION_REACH, this.#start(first)) ||
      this.#hasBetween(mention, last, this.#end(last), this.#end(last) + MENTION_REACH / 2)
    );
  }

  #extendRight(phrase: CompiledPhrase, index: number, hit: number): number | undefined {
    const step = phrase.steps[index];
    const end = this.#end(hit);
    if (!step) {
      if (this.#hasBetween(phrase.before, hit, end, end + 1)) return undefined;
      return !phrase.closes || closesClause(this.#text, this.#endPlace(hit)) ? hit : undefined;
    }
    const reach = end + 3 + step.gap * LETTERS_A_WORD;
    for (let next = hit + 1; next < this.#hits.count && this.#start(next) <= reach; next++) {
      if (this.#start(next) < end || !this.#isIn(step.list, next) || this.#isNumber(next)) continue;
      if (!isWithin(this.#text, this.#endPlace(hit), this.#startPlace(next), step.gap)) break;
      const last = this.#extendRight(phrase, index + 1, next);
      if (last !== undefined) return last;
    }
    return undefined;
  }

  #extendLeft(phrase: CompiledPhrase, index: number, hit: number): number | undefined {
    if (index < 0) return this.#mayStartAt(phrase, hit) ? hit : undefined;
    const list = phrase.steps[index]?.list;
    const gap = phrase.steps[index + 1]?.gap ?? 0;
    const start = this.#start(hit);
    const reach = start - 3 - gap * LETTERS_A_WORD;
    for (let prior = hit - 1; list && prior >= 0 && this.#start(prior) + list.longest >= reach; prior--) {
      const end = this.#end(prior);
      if (end > start || end < reach || !this.#isIn(list, prior) || this.#isNumber(prior)) continue;
      if (!isWithin(this.#text, this.#endPlace(prior), this.#startPlace(hit), gap)) continue;
      const first = this.#extendLeft(phrase, index - 1, prior);
      if (first !== undefined) return first;
    }
    return undefined;
  }

  #mayStartAt({ opens, after }: CompiledPhrase, hit: number): boolean {
    const place = this.#startPlace(hit);
    if (isCapitalised(this.#text, place)) return true;
    if (after && this.#follows(after, hit)) return false;
    return !opens || opensClause(this.#text, place) || this.#follows(this.#leadIn, hit);
  }

  #follows(list: TermList, hit: number): boolean {
    const start = this.#start(hit);
    for (let prior = hit - 1; prior >= 0 && this.#start(prior) + list.longest >= start; prior--) {
      if (this.#end(prior) === start && this.#isIn(list, prior)) return true;
    }
    return false;
  }

  /** Whether a term of the list starts from `from` up to `to`, which are near the hit. */
  #hasBetween(list: TermList | undefined, near: number, from: number, to: number): boolean {
    if (!list) return false;
    let hit = near;
    while (hit > 0 && this.#start(hit - 1) >= from) hit--;
    for (; hit < this.#hits.count && this.#start(hit) < to; hit++) {
      if (this.#start(hit) >= from && this.#isIn(list, hit)) return true;
    }
    return false;
  }

  /** "1gn0re" is a word in disguise, but "41" and "A1" aren't "AI". */
  #isNumber(hit: number): boolean {
    return (
      this.#end(hit) - this.#start(hit) > 1 && NUMBER.test(this.#text.slice(this.#startPlace(hit), this.#endPlace(hit)))
    );
  }

  #isIn(list: TermList, hit: number): boolean {
    return list.terms.has(this.#hits.terms[hit] ?? 0);
  }

  #start(hit: number): number {
    return this.#hits.starts[hit] ?? 0;
  }

  #end(hit: number): number {
    return this.#hits.ends[hit] ?? 0;
  }

  #startPlace(hit: number): number {
    return this.#hits.places[this.#start(hit)] ?? 0;
  }

  #endPlace(hit: number): number {
    return (this.#hits.places[this.#end(hit) - 1] ?? 0) + 1;
  }
}
