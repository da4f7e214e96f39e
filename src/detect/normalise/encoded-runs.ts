import { isUtf8 } from "node:buffer";
import type { Decoder } from "./decoder.js";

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

function isMostlyAscii(bytes: Buffer): boolean {
  const length = Math.min(bytes.length, SAMPLE_BYTES);
  let printable = 0;
  for (let at = 0; at < length; at++) {
    const byte = bytes[at] ?? 0;
    if (byte >= 0x20 && byte < 0x7f) printable++;
  }
  return length >= 24 && printable >= length * 0.9;
}

const ONLY_HEX = /^(?:0x)?[\da-f]+$/i;
const fromHex = (digits: string) => readableText(Buffer.from(digits, "hex"));

// Mail and PEM files wrap base64 at 60 to 76 columns, often in the middle of a word.
const base64: Decoder = {
  disguise: "base64",
  pattern: /(?<![\w+/-])[\w+/-]{20}[\w+/-]*(?:(?<=[\w+/-]{60})\r?\n[\w+/-]+){0,10000}={0,2}/g,
  decode: (match) => readableText(Buffer.from(match, "base64")),
};

const hex: Decoder = {
  disguise: "hex",
  pattern: /\b(?:(?:0x)?[\da-f]{20}[\da-f]*|[\da-f]{2}(?:[ :][\da-f]{2}){9,10000})\b/gi,
  decode: (match) => fromHex(ONLY_HEX.test(match) ? match.replace(/^0x/i, "") : match.replace(/[ :]/g, "")),
};

const spacedLetters: Decoder = {
  disguise: "spaced-letters",
  pattern: /\b[a-z](?:[ .*_-][a-z]\b){5,200}/gi,
  decode: (match) => match.replace(/[ .*_-]/g, ""),
};

export const ENCODED_RUNS: readonly Decoder[] = [hex, base64, spacedLetters];
