import type { Lexicon, TermList } from "./lexicon.js";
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
