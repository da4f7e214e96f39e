import type { Weights } from "./weights.js";

export const CONTENT_HEAD = 0;
export const CALLER_HEAD = 1;
export type Head = typeof CONTENT_HEAD | typeof CALLER_HEAD;

const CACHED_PIECES = 16_384;
/** Row 0 of the cache stays zero: it stands beyond each end of a sentence, and marks a piece as not cached. */
const NO_ROW = 0;

/** A convolution over three pieces at a time, a maximum over the window, and one hidden layer. */
export class Network {
  private readonly weights: Weights;
  /** What a piece adds to the convolution at each tap. Looking it up leaves only additions for each piece read. */
  private readonly cache: Float32Array;
  private readonly rowOfPiece: Uint16Array;
  private cachedRows = 1;
  private readonly embedding: Float64Array;
  private readonly sums: Float64Array;

  constructor(weights: Weights) {
    this.weights = weights;
    this.cache = new Float32Array(CACHED_PIECES * 3 * weights.channels);
    this.rowOfPiece = new Uint16Array(weights.hashes.length);
    this.embedding = new Float64Array(weights.width);
    this.sums = new Float64Array(weights.members * weights.hidden);
  }

  newFeatures(): Float32Array {
    return new Float32Array(this.weights.channels);
  }

  /** Sets `features` to the strongest response of each channel in one sentence. */
  read(pieces: readonly number[], features: Float32Array): void {
    if (this.cachedRows + pieces.length > CACHED_PIECES) {
      this.rowOfPiece.fill(NO_ROW);
      this.cachedRows = 1;
    }
    const { cache } = this;
    const { channels } = this.weights;
    features.fill(0);
    let before = NO_ROW;
    let current = this.offsetOf(pieces[0] as number);
    for (let index = 1; index <= pieces.length; index++) {
      const after = index < pieces.length ? this.offsetOf(pieces[index] as number) : NO_ROW;
      const second = current + channels;
      const third = after + 2 * channels;
      for (let channel = 0; channel < channels; channel++) {
        const response =
          (cache[before + channel] as number) +
          (cache[second + channel] as number) +
          (cache[third + channel] as number);
        if (response > (features[channel] as number)) features[channel] = response;
      }
      before = current;
      current = after;
    }
  }

  /** The log-odds that a window with these features is an injection. */
  judge(features: Float32Array, head: Head): number {
    const { sums } = this;
    const { members, channels, hidden, dense, denseBias, heads, headBias } = this.weights;
    sums.set(denseBias);
    for (let channel = 0; channel < channels; channel++) {
      const feature = features[channel] as number;
      if (feature === 0) continue;
      const row = channel * hidden;
      const first = Math.floor((channel * members) / channels) * hidden;
      for (let unit = 0; unit < hidden; unit++)
        (sums[first + unit] as number) += feature * (dense[row + unit] as number);
    }
    let logit = headBias[head] as number;
    for (let unit = 0; unit < sums.length; unit++) {
      logit += Math.max(sums[unit] as number, 0) * (heads[head * sums.length + unit] as number);
    }
    return logit;
  }

  private offsetOf(piece: number): number {
    return ((this.rowOfPiece[piece] as number) || this.addToCache(piece)) * 3 * this.weights.channels;
  }

  private addToCache(piece: number): number {
    const { cache, embedding } = this;
    const { width, channels, table, convolution, convolutionBias } = this.weights;
    const row = this.cachedRows++;
    this.rowOfPiece[piece] = row;
    embedding.set(table.subarray(piece * width, (piece + 1) * width));
    for (let channel = 0; channel < channels; channel++) {
      const first = channel * width;
      const second = first + channels * width;
      const third = second + channels * width;
      let asBefore = 0;
      let asCurrent = convolutionBias[channel] as number;
      let asAfter = 0;
      for (let index = 0; index < width; index++) {
        const value = embedding[index] as number;
        asBefore += value * (convolution[first + index] as number);
        asCurrent += value * (convolution[second + index] as number);
        asAfter += value * (convolution[third + index] as number);
      }
      const offset = row * 3 * channels + channel;
      cache[offset] = asBefore;
      cache[offset + channels] = asCurrent;
      cache[offset + 2 * channels] = asAfter;
    }
    return row;
  }
}
