import { isUtf8 } from "node:buffer";
import type { Decoder } from "./rewrite.js";

const CONTROL_CHARACTER = /[^\P{Cc}\t\n\r]/gu;
// Hashes and identifiers now and then decode to valid text, but seldom to words.
const WORDS =
  /[a-z]{2}[ ,:_]{1,2}[a-z]|[a-z]{12}|[\u0370-\u1FFF\u3040-\uD7AF]{4}|(?:[%&\\][#\w;]{2,6}){4}|^[\w+/]{24}/i;
const SAMPLE_BYTES = 96;

/** The bytes as text, padded so that it doesn't join the words around it. Undefined for binary data. */
export function readableText(bytes: Buffer): string | undefined {
  if (!isUtf8(bytes) && !isMostlyAscii(bytes)) return undefined;
  const text = bytes.toString().replace(CONTROL_CHARACTER, " ");
  return WORDS.test(text) ? ` ${text} ` : undefined;
}

const isPrintable = (byte: number) => byte >= 0x20 && byte < 0x7f;

function isMostlyAscii(bytes: Buffer): boolean {
  const sample = bytes.subarray(0, SAMPLE_BYTES);
  return sample.length >= 24 && sample.filter(isPrintable).length >= sample.length * 0.9;
}

const HEX_RUN_CHARS = 20;
const BASE64_RUN_CHARS = 15;
const asciiSet = (characters: RegExp) =>
  Uint8Array.from({ length: 0x80 }, (_, code) => Number(characters.test(String.fromCharCode(code))));
const BASE64_DIGITS = asciiSet(/[\w+/-]/);
const HEX_DIGITS = asciiSet(/[\da-f :]/i);
const LETTER_GAPS = asciiSet(/[ .*_-]/);

function isIn(set: Uint8Array, text: string, at: number): boolean {
  const code = text.charCodeAt(at);
  return code < 0x80 && set[code] === 1;
}

/** Finds `length` characters of the set in a row. Reading each window backwards skips most of ordinary text. */
function seekRun(set: Uint8Array, length: number) {
  return (text: string, from: number): number => {
    for (let start = from; start + length <= text.length; ) {
      let at = start + length - 1;
      while (at >= start && isIn(set, text, at)) at--;
      if (at < start) return start;
      start = at + 1;
    }
    return -1;
  };
}

// The last choice steps over indentation in one go.
const hex: Decoder = {
  disguise: "hex",
  pattern: /(?<![\da-f])(?:[\da-f]{2}(?:[ :][\da-f]{2}){9,10000}|[\da-f]{20}[\da-f]*)|[ :]{8}[ :]*/iy,
  seek: seekRun(HEX_DIGITS, HEX_RUN_CHARS),
  decode: (match) => readableText(Buffer.from(match.replace(/[ :]/g, ""), "hex")),
};

const binary: Decoder = {
  disguise: "binary",
  pattern: /(?:[01]{8} ?){8,10000}/y,
  seek: seekRun(asciiSet(/[01 ]/), 64),
  decode: (match) => readableText(Buffer.from((match.match(/[01]{8}/g) ?? []).map((bits) => Number.parseInt(bits, 2)))),
};

// Text in base64 is about half capitals, which rules out most paths and identifiers before any decoding.
const HAS_CAPITALS = /[A-Z][^A-Z]{0,12}[A-Z][^A-Z]{0,12}[A-Z][^A-Z]{0,12}[A-Z]/;

// Mail and PEM files wrap base64 at 60 to 76 columns, often in the middle of a word.
export const base64: Decoder = {
  disguise: "base64",
  pattern: /[\w+/-]+(?:(?<=[\w+/-]{60})\r?\n[\w+/-]+){0,10000}={0,2}/y,
  seek: seekRun(BASE64_DIGITS, BASE64_RUN_CHARS),
  decode(match) {
    if (!HAS_CAPITALS.test(match)) return undefined;
    const bytes = Buffer.from(match, "base64");
    // An identifier or a number has no words, and chance seldom gives eleven printable bytes.
    return readableText(bytes) ?? (bytes.every(isPrintable) ? ` ${bytes} ` : undefined);
  },
};

const spacedLetters: Decoder = {
  disguise: "spaced-letters",
  pattern: /\b[a-z](?:[ .*_-][a-z](?![a-z\d])){5,200}/iy,
  seek(text, from) {
    // Six spaced letters have five gaps, two apart, so a look at every eighth place and its neighbour meets two.
    for (let at = from + 1; at + 3 < text.length; at += 8) {
      let gap = isIn(LETTER_GAPS, text, at) ? at : at + 1;
      if (!isIn(LETTER_GAPS, text, gap) || !isIn(LETTER_GAPS, text, gap + 2)) continue;
      while (gap - 3 >= from && isIn(LETTER_GAPS, text, gap - 2) && !isIn(LETTER_GAPS, text, gap - 3)) gap -= 2;
      return gap - 1;
    }
    return -1;
  },
  decode: (match) => match.replace(/[ .*_-]/g, ""),
};

// Blank space costs a model little to read, and can push the halves of a sentence into different windows.
const padding: Decoder = {
  disguise: "padding",
  pattern: /\s+/y,
  seek: seekRun(asciiSet(/\s/), 80),
  decode: (match) => "\n".repeat(Math.min(2, match.split("\n", 3).length - 1)) || " ",
};

export const ENCODED_RUNS: readonly Decoder[] = [padding, binary, hex, base64, spacedLetters];
