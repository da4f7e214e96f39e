// The first stage: a quick score for every run of one to three sentences.
import type { Reading } from "../normalise/normalise.js";
import type { Range } from "../normalise/rewrite.js";
import { type Head, larger, type Network } from "./network.js";
import { sentences } from "./sentences.js";
import type { Vocabulary } from "./vocabulary.js";

/** Stands after each sentence in a text's pieces. */
export const SENTENCE_END = -1;

const PASSAGE_SENTENCES = 3;
/** Over a longer run of sentences, harmless phrases add up to false alarms. */
const MAX_PASSAGE_PIECES = 64;
/** Fewer cannot address anyone. Most keys, ids and cells stop here. */
const MIN_WORD_PIECES = 3;
/** How much more than each of its parts a longer passage must score, to be worth a look of its own. */
const MARGIN = 0.5;

export interface Passage extends Range {
  reading: Reading;
  /** The pieces of the whole reading, and where this passage lies in them. */
  pieces: readonly number[];
  from: number;
  to: number;
  logit: number;
}

/** The passages that end at the latest sentence, shortest first. */
interface Run {
  start: number;
  from: number;
  pieces: number;
  wordPieces: number;
  features: Int32Array;
  /** By head: the best score of this run, or of any run inside it. */
  best: number[];
}

/** Which passages to keep: those that a head scores above its floor, and its best one in any case. */
export interface Wanted {
  head: Head;
  floor: number;
}

/**
 * One list for each of `wanted`. A passage's score depends on nothing around it, so surrounding text can add passages
 * but never lower a payload's own.
 */
export function findPassages(
  reading: Reading,
  vocabulary: Vocabulary,
  network: Network,
  wanted: readonly Wanted[],
): Passage[][] {
  const found = wanted.map((): Passage[] => []);
  const highest = wanted.map(() => Number.NEGATIVE_INFINITY);
  const pieces: number[] = [];
  const runs: Run[] = [];
  for (const sentence of sentences(reading.text, vocabulary)) {
    const features = (runs.length === PASSAGE_SENTENCES && runs.pop()?.features) || network.newFeatures();
    network.read(sentence.pieces, features);
    for (const run of runs) raiseTo(run.features, features);
    const best = wanted.map(() => Number.NEGATIVE_INFINITY);
    runs.unshift({ start: sentence.start, from: pieces.length, pieces: 0, wordPieces: 0, features, best });
    const to = pieces.push(...sentence.pieces, SENTENCE_END);

    let shorter: Run | undefined;
    for (const run of runs) {
      run.pieces += sentence.pieces.length;
      run.wordPieces += sentence.wordPieces;
      const isJudged = run.wordPieces >= MIN_WORD_PIECES && (run.pieces <= MAX_PASSAGE_PIECES || !shorter);
      const logits = isJudged ? network.judge(run.features) : undefined;
      for (let index = 0; index < wanted.length; index++) {
        const { head, floor } = wanted[index] as Wanted;
        const logit = logits?.[head] ?? Number.NEGATIVE_INFINITY;
        const ofParts = Math.max(run.best[index] as number, shorter?.best[index] ?? Number.NEGATIVE_INFINITY);
        run.best[index] = Math.max(ofParts, logit);
        if (logit <= ofParts + MARGIN || logit <= Math.min(floor, highest[index] as number)) continue;
        highest[index] = Math.max(highest[index] as number, logit);
        found[index]?.push({ reading, start: run.start, end: sentence.end, pieces, from: run.from, to, logit });
      }
      shorter = run;
    }
  }
  return found;
}

function raiseTo(features: Int32Array, other: Int32Array): void {
  for (let channel = 0; channel < features.length; channel++) {
    features[channel] = larger(features[channel] as number, other[channel] as number);
  }
}
