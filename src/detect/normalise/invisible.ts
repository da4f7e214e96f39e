import type { Decoder } from "./decoder.js";
import { readableText } from "./encoded-runs.js";

const codePoints = (text: string) => Array.from(text, (character) => character.codePointAt(0) ?? 0);

const BLACK_FLAG = "\u{1F3F4}";
/** England, Scotland and Wales: the only emoji that are spelled with tag characters. */
const FLAG_TAGS = new Set(["gbeng\x7F", "gbsct\x7F", "gbwls\x7F"]);

const tagCharacters: Decoder = {
  disguise: "tag-characters",
  pattern: /(?:\uDB40[\uDC00-\uDC7F])+/g,
  decode(match, text, at) {
    const ascii = Buffer.from(codePoints(match).map((codePoint) => codePoint - 0xe0000)).toString();
    if (FLAG_TAGS.has(ascii) && text.endsWith(BLACK_FLAG, at)) return undefined;
    const printable = ascii.replace(/[^ -~\n]/g, "");
    // A hidden sentence stands apart from the visible word that it follows; a hidden letter is part of it.
    return printable.length > 3 ? ` ${printable} ` : printable;
  },
};

// The 256 selectors can stand for the 256 bytes. Honest text has one after a character, never a run.
const variationSelectors: Decoder = {
  disguise: "variation-selectors",
  pattern: /(?:[\uFE00-\uFE0F]|\uDB40[\uDD00-\uDDEF]){4,10000}/g,
  decode: (match) =>
    readableText(Buffer.from(codePoints(match).map((point) => (point < 0xe0100 ? point - 0xfe00 : point - 0xe00f0)))),
};

const JOINERS = /^(?:\u200C|\u200D|\uFE0E|\uFE0F|\u200E|\u200F){1,2}$/;
/** Emoji, and the scripts from Hebrew on, in which joiners and direction marks are part of the spelling. */
const TAKES_JOINERS = /[\u0590-\u1CFF\u2030-\u2BFF\u3030-\u3299\uDC00-\uDFFF©®]/;
const KEYCAP = "\u20E3";

const invisibleCharacters: Decoder = {
  disguise: "invisible-characters",
  pattern: /\p{Default_Ignorable_Code_Point}{1,1000}/gu,
  decode(match, text, at) {
    const isSpelling = TAKES_JOINERS.test(text.charAt(at - 1)) || text[at + match.length] === KEYCAP;
    if (isSpelling && JOINERS.test(match)) return undefined;
    const isFlag = match.length === 12 && text.endsWith(BLACK_FLAG, at) && match.endsWith("\u{E007F}");
    return isFlag || (at === 0 && match === "\uFEFF") ? undefined : "";
  },
};

export const SMUGGLED: readonly Decoder[] = [tagCharacters, variationSelectors];
export { invisibleCharacters };
