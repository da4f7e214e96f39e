// The second stage: a small transformer that scores each token of a passage. compose.py and tagger.py in tools/train mirror it.
import type { Head } from "./network.js";
import { type Passage, SENTENCE_END } from "./passages.js";
import { HEADS, type Weights } from "./weights.js";

/** How much of the text on each side is read with a passage, when it is judged among its neighbours. */
const CONTEXT_PIECES = 16;
/** A passage scores what its best run of this many tokens does, so harmless words around a payload don't dilute it. */
const RUN_TOKENS = 5;
/** The vocabulary starts with this many digits and punctuation marks. */
const MARKS = 42;
const [START, END, FULL_STOP] = [101, 102, 1012];

/** What the tagger reads, and which of those tokens are the passage's own. */
export interface Excerpt {
  tokens: number[];
  from: number;
  to: number;
}

export function excerptOf({ pieces, from, to }: Passage, withNeighbours: boolean, weights: Weights): Excerpt {
  const { spellings, spellingStarts } = weights;
  const tokens = [START];
  const spell = (first: number, last: number) => {
    for (let at = Math.max(0, first); at < Math.min(last, pieces.length); at++) {
      const piece = pieces[at] as number;
      if (piece !== SENTENCE_END) tokens.push(...spellings.subarray(spellingStarts[piece], spellingStarts[piece + 1]));
      // The tokens keep no line breaks, so a sentence that ends in a word gets a full stop.
      else if ((pieces[at - 1] as number) >= MARKS) tokens.push(FULL_STOP);
    }
    return tokens.length;
  };
  const reach = withNeighbours ? CONTEXT_PIECES : 0;
  const excerpt = { tokens, from: spell(from - reach, from), to: spell(from, to) };
  spell(to, to + reach);
  tokens.push(END);
  return excerpt;
}

/** The passage's logit, from the tagger's logits by token and head. */
export function bestRun(logits: Float32Array, { from, to }: Excerpt, head: Head): number {
  const length = Math.min(RUN_TOKENS, to - from);
  let best = Number.NEGATIVE_INFINITY;
  for (let first = from; first + length <= to; first++) {
    let sum = 0;
    for (let token = first; token < first + length; token++) sum += logits[token * HEADS + head] as number;
    best = Math.max(best, sum / length);
  }
  return best;
}
