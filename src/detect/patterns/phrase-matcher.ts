import type { Range } from "../normalise/rewrite.js";
import { Block, type CompiledPhrase, compilePhrase } from "./block.js";
import { MAX_CHARS } from "./letter-stream.js";
import { Lexicon } from "./lexicon.js";
import type { PhraseRule, Rule } from "./rule.js";
import { LEAD_IN, MENTION } from "./rules/vocabulary.js";
import { MAX_NODES } from "./trie.js";

export interface Match extends Range {
  rule: Rule;
  /** Quoted as an example, rather than said. */
  mentioned?: boolean;
}

/** Text is read a block at a time, with enough on each side for any phrase that starts in the block. */
const MARGIN = 512;
export const BLOCK_CHARS = MAX_CHARS - 2 * MARGIN;

/** Matches phrase rules: one pass finds their words, then each phrase is tried only where its rarest word is. */
export class PhraseMatcher {
  readonly #lexicon = new Lexicon();
  readonly #leadIn = this.#lexicon.add(LEAD_IN);
  readonly #mention = this.#lexicon.add(MENTION);
  /** For each term, the index in `#anchored` of the phrases to try there. Index 0 has none. */
  readonly #anchoredAt = new Uint16Array(MAX_NODES * 2);
  readonly #anchored: CompiledPhrase[][] = [[]];

  constructor(rules: readonly PhraseRule[]) {
    for (const phrase of rules.flatMap((rule) =>
      rule.phrases.map((each) => compilePhrase(each, rule, this.#lexicon)),
    )) {
      for (const term of phrase.steps[phrase.anchor]?.list.terms ?? []) {
        this.#anchoredAt[term] ||= this.#anchored.push([]) - 1;
        this.#anchored[this.#anchoredAt[term] ?? 0]?.push(phrase);
      }
    }
  }

  match(text: string): Match[] {
    const matches: Match[] = [];
    for (let from = 0; from < text.length; from += BLOCK_CHARS) this.#matchBlock(text, from, matches);
    return matches;
  }

  #matchBlock(whole: string, from: number, matches: Match[]): void {
    const offset = Math.max(0, from - MARGIN);
    const text = whole.slice(offset, from + BLOCK_CHARS + MARGIN);
    const hits = this.#lexicon.find(text);
    const block = new Block(text, hits, this.#leadIn);
    for (let hit = 0; hit < hits.count; hit++) {
      const anchored = this.#anchoredAt[hits.terms[hit] ?? 0] ?? 0;
      if (anchored === 0) continue;
      for (const phrase of this.#anchored[anchored] ?? []) {
        const found = block.match(phrase, hit);
        if (!found) continue;
        const range = block.range(...found);
        const start = offset + range.start;
        if (start < from || start >= from + BLOCK_CHARS) continue;
        const mentioned = block.isMentioned(...found, this.#mention);
        matches.push({ rule: phrase.rule, start, end: offset + range.end, mentioned });
      }
    }
  }
}
