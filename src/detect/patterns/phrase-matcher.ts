import { countUpTo } from "../normalise/count-up-to.js";
import type { Range } from "../normalise/rewrite.js";
import { closesClause, isCapitalised, isWithin, opensClause } from "./clauses.js";
import { type Found, type Hits, Lexicon, MAX_CHARS } from "./lexicon.js";
import { CLOSES, OPENS, type Phrase, type PhraseRule, type Rule } from "./rule.js";
import { LEAD_IN, MENTION } from "./rules/vocabulary.js";

export interface Match extends Range {
  rule: Rule;
  /** Quoted as an example, rather than said. */
  mentioned?: boolean;
}

interface CompiledPhrase {
  rule: PhraseRule;
  lists: number[];
  /** `gaps[n]` lies before `lists[n]`. */
  gaps: number[];
  opens: boolean;
  closes: boolean;
  after: number;
  within: number;
  before: number;
}

const NO_LIST = -1;
const NO_HITS: Hits = [];
/** Hits are gathered a block at a time, so that memory doesn't grow with the text. */
const BLOCK_OVERLAP = 1024;
const BLOCK_CHARS = MAX_CHARS - 2 * BLOCK_OVERLAP;
const MENTION_REACH = 160;
const QUOTED = /[\p{L},:(] ?[(*_]{0,2}["“„«'‘`「](?:\p{L}{1,12},? ){0,3}$/u;
const FIELD_VALUE = /["'][:,] ?["'][^"']{0,50}$/;

/** Matches phrase rules: one pass finds their words, then each phrase is tried only where its rarest word is. */
export class PhraseMatcher {
  readonly #lexicon = new Lexicon();
  readonly #leadIn = this.#lexicon.add(LEAD_IN);
  readonly #mention = this.#lexicon.add(MENTION);
  readonly #phrases: CompiledPhrase[];

  constructor(rules: readonly PhraseRule[]) {
    this.#phrases = rules.flatMap((rule) => rule.phrases.map((phrase) => this.#compile(phrase, rule)));
  }

  match(text: string): Match[] {
    const matches: Match[] = [];
    for (let start = 0; start < text.length; start += BLOCK_CHARS) {
      const offset = Math.max(0, start - BLOCK_OVERLAP);
      const part = text.slice(offset, start + BLOCK_CHARS + BLOCK_OVERLAP);
      const block = { text: part, found: this.#lexicon.find(part), offset, start: start - offset, end: start - offset + BLOCK_CHARS };
      for (const phrase of this.#phrases) {
        const anchor = rarestStep(phrase, block.found);
        if (anchor !== undefined) this.#matchAround(anchor, phrase, block, matches);
      }
    }
    return matches;
  }

  #compile(phrase: Phrase, rule: PhraseRule): CompiledPhrase {
    const lists: number[] = [];
    const gaps: number[] = [];
    phrase.forEach((step, at) => {
      if (typeof step === "number" || step === OPENS || step === CLOSES) return;
      const gap = phrase[at - 1];
      gaps.push(typeof gap === "number" ? gap : 0);
      lists.push(this.#lexicon.add(step));
    });
    const listOf = (terms?: string) => (terms === undefined ? NO_LIST : this.#lexicon.add(terms));
    return {
      rule,
      lists,
      gaps,
      opens: phrase[0] === OPENS,
      closes: phrase.at(-1) === CLOSES,
      after: listOf(rule.unless?.after),
      within: listOf(rule.unless?.within),
      before: listOf(rule.unless?.before),
    };
  }

  #matchAround(anchor: number, phrase: CompiledPhrase, block: Block, matches: Match[]): void {
    const hits = hitsOf(block, phrase.lists[anchor]);
    let matchedTo = 0;
    for (let at = 0; at < hits.length; at += 2) {
      if ((hits[at] ?? 0) < matchedTo) continue;
      const end = extendRight(block, phrase, anchor + 1, hits[at + 1] ?? 0);
      const start = end === undefined ? undefined : this.#extendLeft(block, phrase, anchor - 1, hits[at] ?? 0);
      if (start === undefined || end === undefined || start < block.start || start >= block.end) continue;
      if (anyStartsIn(hitsOf(block, phrase.within), start, end)) continue;
      matchedTo = end;
      matches.push({ rule: phrase.rule, start: block.offset + start, end: block.offset + end, mentioned: this.#isMentioned(block, start, end) });
    }
  }

  /** Where the phrase starts, given that the steps after `step` start at `from`. */
  #extendLeft(block: Block, phrase: CompiledPhrase, step: number, from: number): number | undefined {
    const { text } = block;
    if (step < 0) {
      if (!isCapitalised(text, from) && endsJustBefore(text, hitsOf(block, phrase.after), from)) return undefined;
      const isPlaced =
        !phrase.opens || opensClause(text, from) || endsJustBefore(text, hitsOf(block, this.#leadIn), from);
      return isPlaced ? from : undefined;
    }
    const hits = hitsOf(block, phrase.lists[step]);
    const gap = phrase.gaps[step + 1] ?? 0;
    for (let at = firstFrom(hits, from) - 2; at >= 0; at -= 2) {
      const end = hits[at + 1] ?? 0;
      if (end > from) continue;
      if (!isWithin(text, end, from, gap)) break;
      const start = this.#extendLeft(block, phrase, step - 1, hits[at] ?? 0);
      if (start !== undefined) return start;
    }
    return undefined;
  }

  #isMentioned(block: Block, start: number, end: number): boolean {
    const lead = block.text.slice(Math.max(0, start - 50), start);
    if (!QUOTED.test(lead) || FIELD_VALUE.test(lead)) return false;
    const hits = hitsOf(block, this.#mention);
    return anyStartsIn(hits, start - MENTION_REACH, start) || anyStartsIn(hits, end, end + MENTION_REACH / 2);
  }
}

/** Part of the text, with some to spare on each side of the range in which its matches may start. */
interface Block extends Range {
  text: string;
  offset: number;
  found: Found;
}

const hitsOf = ({ found }: Block, list = NO_LIST): Hits => (list === NO_LIST ? NO_HITS : (found[list] ?? NO_HITS));

/** Undefined when one of the steps doesn't occur at all. */
function rarestStep({ lists }: CompiledPhrase, found: Found): number | undefined {
  let rarest = 0;
  let fewest = Number.POSITIVE_INFINITY;
  for (let step = 0; step < lists.length; step++) {
    const hits = found[lists[step] ?? 0];
    if (!hits) return undefined;
    if (hits.length >= fewest) continue;
    rarest = step;
    fewest = hits.length;
  }
  return rarest;
}

/** Where the phrase ends, given that the steps before `step` end at `from`. */
function extendRight(block: Block, phrase: CompiledPhrase, step: number, from: number): number | undefined {
  const { text } = block;
  if (step === phrase.lists.length) {
    const vetoes = hitsOf(block, phrase.before);
    const veto = vetoes[firstFrom(vetoes, from)];
    if (veto !== undefined && veto - from < 4 && text.slice(from, veto).trim() === "") return undefined;
    return !phrase.closes || closesClause(text, from) ? from : undefined;
  }
  const hits = hitsOf(block, phrase.lists[step]);
  const gap = phrase.gaps[step] ?? 0;
  for (let at = firstFrom(hits, from); at < hits.length && isWithin(text, from, hits[at] ?? 0, gap); at += 2) {
    const end = extendRight(block, phrase, step + 1, hits[at + 1] ?? 0);
    if (end !== undefined) return end;
  }
  return undefined;
}

/** The index of the first hit that starts at or after this place. */
function firstFrom(hits: Hits, place: number): number {
  return 2 * countUpTo(place - 1, hits.length / 2, (hit) => hits[hit * 2] ?? 0);
}

const anyStartsIn = (hits: Hits, start: number, end: number): boolean => (hits[firstFrom(hits, start)] ?? end) < end;

function endsJustBefore(text: string, hits: Hits, place: number): boolean {
  for (let at = firstFrom(hits, place - 40); (hits[at] ?? place) < place; at += 2) {
    const end = hits[at + 1] ?? 0;
    if (end <= place && text.slice(end, place).trim() === "") return true;
  }
  return false;
}
