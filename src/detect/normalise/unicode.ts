import { readableText } from "./encoded-runs.js";
import type { Decoder } from "./rewrite.js";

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

const pairs = (from: string, to: string) => Array.from(from, (letter, at) => [letter, to.charAt(at)] as const);

const SMALL_CAPITALS = new Map(pairs("ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘꞯʀꜱᴛᴜᴠᴡʏᴢɑɡ", "abcdefghijklmnopqrstuvwyzag"));
const NEGATIVE_CIRCLED_A = 0x1f150;
const NEGATIVE_SQUARED_A = 0x1f170;

function plainForm(character: string): string {
  const codePoint = character.codePointAt(0) ?? 0;
  for (const a of [NEGATIVE_CIRCLED_A, NEGATIVE_SQUARED_A]) {
    if (codePoint >= a && codePoint < a + 26) return String.fromCharCode(0x41 + codePoint - a);
  }
  return SMALL_CAPITALS.get(character) ?? character.normalize("NFKC");
}

// Letters and digits only. Full-width punctuation is ordinary Chinese, and "™" or "²" hide nothing.
const compatibilityForms: Decoder = {
  disguise: "compatibility-forms",
  pattern:
    /[\u0251-\u02E3\u1D00-\u1DBF\u2071\u207F\u2102-\u2115\u2119-\u211D\u2124-\u2149\u24B6-\u24E9\uA730\uA731\uA7AF\uFB00-\uFB06\uFF10-\uFF19\uFF21-\uFF3A\uFF41-\uFF5A]|\uD835[\uDC00-\uDFFF]|\uD83C[\uDD30-\uDD89]/g,
  decode(match) {
    const plain = plainForm(match);
    return plain.charCodeAt(0) < 0x80 ? plain : undefined;
  },
};

const CYRILLIC = pairs("аеорсухАВЕКМНОРСТХ", "aeopcyxABEKMHOPCTX");
const TO_LATIN = new Map([
  ...CYRILLIC,
  ...pairs("іјѕԁһӏԛԝѵкпгтмІЈЅУԚԜӀ", "ijsdhlqwvknrtmIJSYQWI"),
  ...pairs("αεικνορτυχγϲϳΑΒΕΖΗΙΚΜΝΟΡΤΥΧ", "aeikvoptuxycjABEZHIKMNOPTYX"),
  ...pairs("օոսհց", "onuhg"),
]);
const TO_CYRILLIC = new Map(CYRILLIC.map(([cyrillic, latin]) => [latin, cyrillic]));
const NOT_LATIN = /[\u0370-\u058F]/;
const LATIN = /[a-z]/i;

const respell = (word: string, letters: Map<string, string>) =>
  Array.from(word, (letter) => letters.get(letter) ?? letter).join("");

// Only words that mix scripts, and only if one script can spell the whole word: Russian and Greek stay as they are.
const lookAlikes: Decoder = {
  disguise: "look-alikes",
  pattern:
    /(?<![a-zA-Z\u0370-\u058F])(?:[a-zA-Z]{1,64}[\u0370-\u058F]|[\u0370-\u058F]{1,64}[a-zA-Z])[a-zA-Z\u0370-\u058F]{0,64}/g,
  decode(word) {
    const latin = respell(word, TO_LATIN);
    if (!NOT_LATIN.test(latin)) return latin;
    const cyrillic = respell(word, TO_CYRILLIC);
    return LATIN.test(cyrillic) ? undefined : cyrillic;
  },
};

const UNICODE: readonly Decoder[] = [
  tagCharacters,
  variationSelectors,
  compatibilityForms,
  invisibleCharacters,
  lookAlikes,
];
/** Quick searches for anything that those decoders might change. */
const BEYOND_LATIN = /[\xAD\u0251-\uFFFF]/;
const ODD_CHARACTER =
  /[\xAD\u0251-\u034F\u061C\u115F\u1160\u17B4-\u1DBF\u200B-\u200F\u202A-\u24E9\u3164\uA730-\uA7AF\uD800-\uDBFF\uFB00-\uFEFF\uFF10-\uFF19\uFF21-\uFFF8]/;
const MIXED_SCRIPTS = /[\u0370-\u058F][a-zA-Z]|[a-zA-Z][\u0370-\u058F]/;

/** The decoders of hidden and look-alike letters, or none if the text cannot hold any. */
export const unicodeDecodersFor = (text: string): readonly Decoder[] =>
  BEYOND_LATIN.test(text) && (ODD_CHARACTER.test(text) || MIXED_SCRIPTS.test(text)) ? UNICODE : [];

/** Spaces, hyphens, digits and signs that stand for ASCII ones in a number or an address. */
export const lookAlikeMarks: Decoder = {
  disguise: "look-alike-marks",
  pattern:
    /[\xA0\u0660-\u0669\u06F0-\u06F9\u2000-\u200A\u2010-\u2013\u202F\u2212\u3000\uFE63\uFF03\uFF08\uFF09\uFF0B\uFF0D-\uFF0F\uFF1A\uFF20]/g,
  decode(mark) {
    if (/[\p{Pd}\u2212]/u.test(mark)) return "-";
    return /\p{Nd}/u.test(mark) ? String(mark.charCodeAt(0) & 0xf) : mark.normalize("NFKC");
  },
};
