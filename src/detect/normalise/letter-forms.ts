import type { Decoder } from "./decoder.js";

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
export const compatibilityForms: Decoder = {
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
export const lookAlikes: Decoder = {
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
