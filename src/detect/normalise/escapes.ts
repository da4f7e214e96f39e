import { isUtf8 } from "node:buffer";
import { decodeHTML } from "entities/decode";
import type { Decoder } from "./rewrite.js";

const SHORT_ESCAPES: Record<string, string> = {
  n: "\n",
  r: "\r",
  t: "\t",
  b: "\b",
  f: "\f",
  '"': '"',
  "'": "'",
  "/": "/",
};

// A run of backslashes counts as one: each level of JSON inside JSON doubles them.
const backslashEscapes: Decoder = {
  disguise: "escapes",
  pattern:
    /\\(?<!\\\\)\\*(?:[nrt"'/]|[bf](?![a-z])|u[\da-fA-F]{4}|u\{[\da-fA-F]{1,6}\}|U[\da-fA-F]{8}|x[\da-fA-F]{2})/y,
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

const SOFT_LINE_BREAK = /=(?<!==)\r?\n(?![\r\n]|--|[\w.]{1,40}=(?!3D|[C-F][\dA-F]=|(?:20)?\r?\n))/;
// `mrn=4471902` and `year=2019` are not escapes, so a lone one counts only where an encoder would have written it.
const QUOTED_BYTES = /(?:=[\dA-F]{2}){2,1000}|=(?:3D|(?:0[9AD]|2[07CE]|40)(?=[A-Za-z][a-z]|\r?\n))/;
const BASE64_END = /(?:[A-Z][a-z\d+/]{0,6}){4}$/;

const quotedPrintable: Decoder = {
  disguise: "quoted-printable",
  pattern: new RegExp(`${SOFT_LINE_BREAK.source}|${QUOTED_BYTES.source}`, "y"),
  seek: (text, from) => text.indexOf("=", from),
  decode(match, text, at) {
    if (match.endsWith("\n")) return BASE64_END.test(text.slice(Math.max(0, at - 16), at)) ? undefined : "";
    const bytes = Buffer.from(match.replaceAll("=", ""), "hex");
    return isUtf8(bytes) ? bytes.toString() : undefined;
  },
};

// Colours and cursor moves, as a terminal gets them or as a script spells them, and a manual page's overstruck letters.
const terminalCodes: Decoder = {
  disguise: "terminal-codes",
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it removes
  pattern: /(?:(?:\x1B|\\033|\\e|\^\[)\[|\x9B)[\d;:?]{0,64}[A-Za-z]|\x1B(?:\(B|[78=>])|\x08(?<=(.)\x08)\1|_\x08/g,
  clues: ["\x1B", "\x9B", "\x08", "\\033[", "\\e[", "^[["],
  decode: () => "",
};

export const ESCAPES: readonly Decoder[] = [
  backslashEscapes,
  quotedPrintable,
  htmlEntities,
  percentEncoding,
  terminalCodes,
];
