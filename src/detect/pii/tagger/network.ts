import { ModelrigError } from "../../../base/errors.js";
import { countUpTo } from "../../normalise/rewrite.js";
import { AFFIX_BUCKETS, featuresOf, hashText, SHAPES, type Token } from "./tokens.js";

const FORMAT_VERSION = 1;
/** A token is neither, part of a name, or part of a place. */
export const CLASSES = 3;
const CACHE_SLOTS = 8_192;

/** Views into the file that tools/train-phi/train.py writes: eight little-endian integers, then the arrays. */
function parseWeights(file: Uint8Array) {
  const { buffer, byteOffset } = file.byteOffset % 4 === 0 ? file : new Uint8Array(file);
  const damaged = () =>
    new ModelrigError("detect/weights", "The name tagger's weights are damaged: reinstall modelrig.");
  let used = 0;
  const claim = (bytes: number) => {
    used += bytes;
    if (used > file.length) throw damaged();
    return byteOffset + used - bytes;
  };
  const integers = (count: number) => new Uint32Array(buffer, claim(count * 4), count);
  // JavaScript multiplies doubles, so these are widened once and not at every use.
  const floats = (count: number) => Float64Array.from(new Float32Array(buffer, claim(count * 4), count));
  const bytes = (count: number) => new Int8Array(buffer, claim(count), count);

  const [version, words = 0, rows = 0, word = 0, affix = 0, shape = 0, state = 0, hidden = 0] = integers(8);
  const input = word + affix + shape;
  // What a token adds to the four gates of each direction, and then to the hidden layer.
  const effects = 8 * state + hidden;
  const weights = {
    sizes: { word, affix, shape, input, state, hidden, effects },
    sortedHashes: integers(words),
    affixScale: floats(1)[0] as number,
    shapes: floats(SHAPES * shape),
    fromInput: floats(effects * input),
    bias: floats(effects),
    recurrent: floats(8 * state * state),
    fromStates: floats(hidden * 2 * state),
    output: floats(CLASSES * hidden),
    outputBias: floats(CLASSES),
    rowOfWord: new Uint16Array(buffer, claim(words * 2), words),
    wordRows: bytes(rows * word),
    affixRows: bytes(AFFIX_BUCKETS * affix),
  };
  if (version !== FORMAT_VERSION || used !== file.length) throw damaged();
  return weights;
}

/** One LSTM that reads forwards and one that reads backwards, under a small hidden layer. */
export class Network {
  readonly #weights: ReturnType<typeof parseWeights>;
  /** The effects of recent tokens, by hash: working them out costs as much as the rest of the network. */
  readonly #cache: Float32Array;
  readonly #cachedHashes = new Float64Array(CACHE_SLOTS).fill(-1);

  constructor(file: Uint8Array) {
    this.#weights = parseWeights(file);
    this.#cache = new Float32Array(CACHE_SLOTS * this.#weights.sizes.effects);
  }

  /** The probability of each class, for each token in turn. */
  read(tokens: readonly Token[]): Float64Array {
    const { sizes, recurrent, fromStates, output, outputBias } = this.#weights;
    const { state, hidden } = sizes;
    const states = new Float64Array(tokens.length * 2 * state);
    const sums = new Float64Array(4 * state);
    const hashes = tokens.map(({ gap, text }) => hashText(gap + text));
    for (const direction of [0, 1]) {
      const memory = new Float64Array(state);
      for (let step = 0, previous = -1; step < tokens.length; step++) {
        const index = direction === 0 ? step : tokens.length - 1 - step;
        this.#copyEffects(tokens[index] as Token, hashes[index] as number, direction * 4 * state, sums, 4 * state);
        if (step > 0) addProduct(sums, 4 * state, recurrent, direction * 4 * state * state, states, previous, state);
        previous = (2 * index + direction) * state;
        for (let unit = 0; unit < state; unit++) {
          const kept = sigmoid(sums[state + unit] as number) * (memory[unit] as number);
          const cell = kept + sigmoid(sums[unit] as number) * tanh(sums[2 * state + unit] as number);
          memory[unit] = cell;
          states[previous + unit] = sigmoid(sums[3 * state + unit] as number) * tanh(cell);
        }
      }
    }

    const probabilities = new Float64Array(tokens.length * CLASSES);
    for (const [index, token] of tokens.entries()) {
      this.#copyEffects(token, hashes[index] as number, 8 * state, sums, hidden);
      addProduct(sums, hidden, fromStates, 0, states, 2 * index * state, 2 * state);
      let total = 0;
      for (let kind = 0; kind < CLASSES; kind++) {
        let logit = outputBias[kind] as number;
        for (let unit = 0; unit < hidden; unit++) {
          logit += Math.max(sums[unit] as number, 0) * (output[kind * hidden + unit] as number);
        }
        total += probabilities[index * CLASSES + kind] = Math.exp(Math.min(logit, 80));
      }
      for (let kind = 0; kind < CLASSES; kind++) (probabilities[index * CLASSES + kind] as number) /= total;
    }
    return probabilities;
  }

  #copyEffects(token: Token, hash: number, first: number, to: Float64Array, count: number): void {
    const { effects } = this.#weights.sizes;
    const slot = (hash ^ (hash >>> 15)) & (CACHE_SLOTS - 1);
    if (this.#cachedHashes[slot] !== hash) this.#cache.set(this.#embed(token), slot * effects);
    this.#cachedHashes[slot] = hash;
    for (let at = 0; at < count; at++) to[at] = this.#cache[slot * effects + first + at] as number;
  }

  #embed(token: Token): Float64Array {
    const { sizes, wordRows, affixRows, affixScale, shapes, fromInput, bias } = this.#weights;
    const { key, shape, affixes } = featuresOf(token);
    const input = new Float64Array(sizes.input);
    const add = (table: Int8Array, row: number, size: number, scale: number, offset: number) => {
      for (let at = 0; at < size; at++) (input[offset + at] as number) += (table[row * size + at] as number) * scale;
    };
    add(wordRows, this.#rowOf(key), sizes.word, 1 / 127, 0);
    for (const affix of affixes) add(affixRows, affix, sizes.affix, affixScale, sizes.word);
    input.set(shapes.subarray(shape * sizes.shape, (shape + 1) * sizes.shape), sizes.word + sizes.affix);
    const effects = bias.slice();
    addProduct(effects, sizes.effects, fromInput, 0, input, 0, sizes.input);
    return effects;
  }

  /** Row 0 stands for every unknown word. */
  #rowOf(key: string): number {
    const { sortedHashes, rowOfWord } = this.#weights;
    const hash = hashText(key);
    const at = countUpTo(hash, sortedHashes.length, (index) => sortedHashes[index] as number) - 1;
    return sortedHashes[at] === hash ? (rowOfWord[at] as number) : 0;
  }
}

/** Adds a matrix times a vector to `sums`. Four rows at a time, so that their sums stay in registers. */
function addProduct(
  sums: Float64Array,
  rows: number,
  matrix: Float64Array,
  matrixStart: number,
  vector: Float64Array,
  vectorStart: number,
  width: number,
): void {
  for (let row = 0; row < rows; row += 4) {
    let a = 0;
    let b = 0;
    let c = 0;
    let d = 0;
    for (let column = 0, at = matrixStart + row * width; column < width; column++, at++) {
      const value = vector[vectorStart + column] as number;
      a += value * (matrix[at] as number);
      b += value * (matrix[at + width] as number);
      c += value * (matrix[at + 2 * width] as number);
      d += value * (matrix[at + 3 * width] as number);
    }
    (sums[row] as number) += a;
    (sums[row + 1] as number) += b;
    (sums[row + 2] as number) += c;
    (sums[row + 3] as number) += d;
  }
}

/** A continued fraction, within 0.0001 of `Math.tanh` and several times quicker. */
function tanh(x: number): number {
  if (x > 4.97 || x < -4.97) return x > 0 ? 1 : -1;
  const square = x * x;
  return (
    (x * (135135 + square * (17325 + square * (378 + square)))) /
    (135135 + square * (62370 + square * (3150 + square * 28)))
  );
}

const sigmoid = (x: number) => 0.5 + 0.5 * tanh(x / 2);
