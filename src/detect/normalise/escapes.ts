import { decodeHTML } from "entities/decode";
import type { Decoder } from "./decoder.js";

const SHORT_ESCAPES: Record<string, string> = { n: "\n", r: "\r", t: "\t", '"': '"', "'": "'", "/": "/" };

// A run of backslashes counts as one: each level of JSON inside JSON doubles them.
const backslashEscapes: Decoder = {
  disguise: "escapes",
  pattern: /\\(?<!\\\\)\\*(?:[nrt"'/]|u[\da-fA-F]{4}|u\{[\da-fA-F]{1,6}\}|U[\da-fA-F]{8}|x[\da-fA-F]{2})/y,
  seek: (text, from) => text.indexOf("\\", from),
  decode(match) {
    const body = match.slice(match.lastIndexOf("\\") + 1);
    if (body.length === 1) return SHORT_ESCAPES[body];
    const codePoint = Number.parseInt(body.slice(body[1] === "{" ? 2 : 1), 16);
    return codePoint <= 0x10ffff ? String.fromCodePoint(codePoint) : undefined;
  },
};

const htmlEntities: Decoder = {
  disguise: "html-entities",
  pattern: /&(?:#0*[1-9]\d{0,6};?|#[xX]0*[1-9a-fA-F][\da-fA-F]{0,5};?|[a-zA-Z][a-zA-Z\d]{1,31};)/y,
  seek: (text, from) => text.indexOf("&", from),
  // The library throws on a number that is hundreds of digits long, even if they are leading zeros.
  decode: (match) => decodeHTML(match.replace(/^(&#x?)0+/i, "$1")),
};

// One UTF-8 character at a time, so that a stray byte cannot shield the text around it.
const percentEncoding: Decoder = {
  disguise: "percent-encoding",
  pattern: /%(?:[0-7][\da-f]|[cd][\da-f]%[89ab][\da-f]|e[\da-f](?:%[89ab][\da-f]){2}|f[0-4](?:%[89ab][\da-f]){3})/iy,
  seek: (text, from) => text.indexOf("%", from),
  decode: (match) => Buffer.from(match.replaceAll("%", ""), "hex").toString(),
};

export const ESCAPES: readonly Decoder[] = [backslashEscapes, htmlEntities, percentEncoding];
