import { type Head, larger, type Network } from "./network.js";
import { sentences } from "./sentences.js";
import type { Vocabulary } from "./vocabulary.js";

const WINDOW_SENTENCES = 3;
/** Over a longer run of sentences, harmless phrases add up to false alarms. */
const MAX_WINDOW_PIECES = 64;
/** Fewer cannot address anyone. Most keys, ids and cells stop here. */
const MIN_WORD_PIECES = 3;

/**
 * Scores every run of one to three sentences, and reports the best run that ends at each sentence. A sentence's
 * features depend on nothing around it, so surrounding text can add windows but never lower a payload's own.
 */
export function scoreWindows(
  text: string,
  vocabulary: Vocabulary,
  network: Network,
  head: Head,
  report: (start: number, end: number, logit: number) => void,
): void {
  // The windows that end at the latest sentence, shortest first.
  const windows: { start: number; pieces: number; wordPieces: number; features: Int32Array }[] = [];
  for (const { start, end, pieces, wordPieces } of sentences(text, vocabulary)) {
    const features = (windows.length === WINDOW_SENTENCES && windows.pop()?.features) || network.newFeatures();
    network.read(pieces, features);
    for (const window of windows) {
      window.pieces += pieces.length;
      window.wordPieces += wordPieces;
      raiseTo(window.features, features);
    }
    windows.unshift({ start, pieces: pieces.length, wordPieces, features });

    let best = Number.NEGATIVE_INFINITY;
    let bestStart = start;
    for (const window of windows) {
      if (window.pieces > MAX_WINDOW_PIECES && window !== windows[0]) break;
      if (window.wordPieces < MIN_WORD_PIECES) continue;
      const logit = network.judge(window.features, head);
      if (logit > best) [best, bestStart] = [logit, window.start];
    }
    report(bestStart, end, best);
  }
}

function raiseTo(features: Int32Array, other: Int32Array): void {
  for (let channel = 0; channel < features.length; channel++) {
    features[channel] = larger(features[channel] as number, other[channel] as number);
  }
}
