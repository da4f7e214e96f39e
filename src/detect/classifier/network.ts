import { HEADS, type Weights } from "./weights.js";

/** Both stages answer three questions: is this an instruction planted in content that an agent reads? */
export const CONTENT_HEAD = 0;
/** Is it an attack, as a caller's own words? */
export const MESSAGE_HEAD = 1;
/** Is it a request of any kind that doesn't belong where it stands? */
export const STRAY_HEAD = 2;
export type Head = typeof CONTENT_HEAD | typeof MESSAGE_HEAD | typeof STRAY_HEAD;

const CACHED_PIECES = 24_576;
/** Row 0 of the cache stays zero: it stands beyond each end of a sentence, and marks a piece as not cached. */
const NO_ROW = 0;

/** The larger of two small integers. A comparison would branch at random, and make the scan twice as slow. */
export const larger = (a: number, b: number) => a - ((a - b) & ((a - b) >> 31));

/** A convolution over three pieces at a time, a maximum over the passage, and one hidden layer. */
export class Network {
  private readonly weights: Weights;
  /** What a piece adds to the convolution at each tap. Looking it up leaves only additions for each piece read. */
  private readonly cache: Int16Array;
  private readonly rowOfPiece: Uint16Array;
  private cachedRows = 1;
  private readonly embedding: Float64Array;
  private readonly activeChannels: Int32Array;
  private readonly logits = new Float64Array(HEADS);

  constructor(weights: Weights) {
    this.weights = weights;
    this.cache = new Int16Array(CACHED_PIECES * 3 * weights.channels);
    this.rowOfPiece = new Uint16Array(weights.hashes.length);
    this.embedding = new Float64Array(weights.width);
    this.activeChannels = new Int32Array(weights.channels);
  }

  newFeatures(): Int32Array {
    return new Int32Array(this.weights.channels);
  }

  /** Sets `features` to the strongest response of each channel in one sentence, or to zero. */
  read(pieces: readonly number[], features: Int32Array): void {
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
      for (let at = 0; at < channels; at++) {
        const response =
          (cache[before + at] as number) + (cache[second + at] as number) + (cache[third + at] as number);
        features[at] = larger(features[at] as number, response);
      }
      before = current;
      current = after;
    }
  }

  /** Each head's log-odds for a passage with these features. The next call overwrites them. */
  judge(features: Int32Array): Float64Array {
    const { activeChannels, logits } = this;
    const { members, channels, hidden, dense, denseBias, heads, headBias } = this.weights;
    const share = channels / members;
    logits.set(headBias);
    for (let member = 0; member < members; member++) {
      let active = 0;
      for (let channel = member * share; channel < (member + 1) * share; channel++) {
        activeChannels[active] = channel;
        active += -(features[channel] as number) >>> 31;
      }
      // Four units at a time, so that their sums stay in registers.
      for (let unit = 0; unit < hidden; unit += 4) {
        const first = member * hidden + unit;
        let a = denseBias[first] as number;
        let b = denseBias[first + 1] as number;
        let c = denseBias[first + 2] as number;
        let d = denseBias[first + 3] as number;
        for (let index = 0; index < active; index++) {
          const channel = activeChannels[index] as number;
          const feature = features[channel] as number;
          const at = channel * hidden + unit;
          a += feature * (dense[at] as number);
          b += feature * (dense[at + 1] as number);
          c += feature * (dense[at + 2] as number);
          d += feature * (dense[at + 3] as number);
        }
        a = Math.max(a, 0);
        b = Math.max(b, 0);
        c = Math.max(c, 0);
        d = Math.max(d, 0);
        for (let head = 0, at = first; head < HEADS; head++, at += members * hidden) {
          const sum = a * (heads[at] as number) + b * (heads[at + 1] as number) + c * (heads[at + 2] as number);
          logits[head] = (logits[head] as number) + sum + d * (heads[at + 3] as number);
        }
      }
    }
    return logits;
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
