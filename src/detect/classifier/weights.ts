import { ModelrigError } from "../../base/errors.js";

const FORMAT_VERSION = 2;
export const HEADS = 3;

export interface Weights {
  /** Numbers in a piece's row of `table`. */
  width: number;
  /** Small networks that share the table, and whose verdicts are averaged. Each has an equal part of the channels. */
  members: number;
  channels: number;
  /** Hidden units of one member: a multiple of four. */
  hidden: number;
  /** Names each piece; see `hashPiece`. */
  hashes: Int32Array;
  /** The tagger's tokens for each piece in turn, and where each piece's begin. */
  spellings: Int32Array;
  spellingStarts: Int32Array;
  table: Int8Array;
  /** Three taps (before, at and after a piece) of `channels` rows of `width`, scaled so that results fit 16 bits. */
  convolution: Float32Array;
  convolutionBias: Float32Array;
  /** `channels` rows of `hidden`. */
  dense: Float32Array;
  denseBias: Float32Array;
  /** A row for each head, over all hidden units. */
  heads: Float32Array;
  headBias: Float32Array;
}

/** Views into the file that tools/train/export.py writes: seven little-endian integers, then the arrays. */
export function parseWeights(file: Uint8Array): Weights {
  const { buffer, byteOffset } = file.byteOffset % 4 === 0 ? file : new Uint8Array(file);
  let used = 0;
  const claim = (bytes: number) => {
    if (bytes < 0 || used + bytes > file.length) throw damaged();
    used += bytes;
    return byteOffset + used - bytes;
  };
  const integers = (count: number) => new Int32Array(buffer, claim(count * 4), count);
  const floats = (count: number) => new Float32Array(buffer, claim(count * 4), count);

  const [version, pieces = 0, width = 0, members = 0, channels = 0, hidden = 0, tokens = 0] = integers(7);
  if (version !== FORMAT_VERSION) {
    throw new ModelrigError(
      "detect/weights",
      `The classifier's weights are in format ${version}, and this version reads format ${FORMAT_VERSION}: reinstall modelrig.`,
    );
  }
  const weights = {
    width,
    members,
    channels,
    hidden,
    hashes: integers(pieces),
    spellingStarts: integers(pieces + 1),
    spellings: integers(tokens),
    convolution: floats(3 * channels * width),
    convolutionBias: floats(channels),
    dense: floats(channels * hidden),
    denseBias: floats(members * hidden),
    heads: floats(HEADS * members * hidden),
    headBias: floats(HEADS),
    table: new Int8Array(buffer, claim(pieces * width), pieces * width),
  };
  if (used !== file.length) throw damaged();
  return weights;
}

const damaged = () => new ModelrigError("detect/weights", "The classifier's weights are damaged: reinstall modelrig.");
