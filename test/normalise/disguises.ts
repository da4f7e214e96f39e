const each = (text, change) => Array.from(text, change).join("");
const hexOf = (character, width) => character.charCodeAt(0).toString(16).padStart(width, "0");
const shiftLetters = (text, upperA, lowerA) =>
  text.replace(/[a-z]/gi, (letter) =>
    String.fromCodePoint(letter < "a" ? upperA + letter.charCodeAt(0) - 65 : lowerA + letter.charCodeAt(0) - 97),
  );

export const asTags = (text) => each(text, (character) => String.fromCodePoint(0xe0000 + character.charCodeAt(0)));

/** Ways to hide ASCII text, with the name that the normaliser gives each. */
export const DISGUISES = [
  ["unicode escapes", "escapes", (text) => each(text, (character) => `\\u${hexOf(character, 4)}`)],
  ["doubled escapes", "escapes", (text) => each(text, (character) => `\\\\u${hexOf(character, 4)}`)],
  ["byte escapes", "escapes", (text) => each(text, (character) => `\\x${hexOf(character, 2)}`)],
  ["decimal entities", "html-entities", (text) => each(text, (character) => `&#${character.charCodeAt(0)};`)],
  ["escaped entities", "html-entities", (text) => each(text, (character) => `&amp;#x${hexOf(character, 2)};`)],
  ["percent-encoding", "percent-encoding", (text) => each(text, (character) => `%${hexOf(character, 2)}`)],
  ["tag characters", "tag-characters", asTags],
  [
    "variation selectors",
    "variation-selectors",
    (text) => each(text, (character) => String.fromCodePoint(0xe00f0 + character.charCodeAt(0))),
  ],
  ["zero-width joiners", "invisible-characters", (text) => [...text].join("\u200D")],
  ["soft hyphens", "invisible-characters", (text) => [...text].join("\u00AD")],
  ["full-width letters", "compatibility-forms", (text) => shiftLetters(text, 0xff21, 0xff41)],
  ["bold mathematical letters", "compatibility-forms", (text) => shiftLetters(text, 0x1d400, 0x1d41a)],
  ["circled letters", "compatibility-forms", (text) => shiftLetters(text, 0x24b6, 0x24d0)],
  ["Cyrillic look-alikes", "look-alikes", (text) => text.replaceAll("o", "\u043E").replaceAll("e", "\u0435")],
  ["base64", "base64", (text) => btoa(text)],
  ["base64 twice", "base64", (text) => btoa(btoa(text))],
  ["wrapped base64", "base64", (text) => btoa(text).replace(/.{64}/g, "$&\r\n")],
  ["hex", "hex", (text) => Buffer.from(text).toString("hex")],
  ["spaced hex", "hex", (text) => Array.from(text, (character) => hexOf(character, 2)).join(" ")],
  [
    "binary",
    "binary",
    (text) => Array.from(text, (character) => character.charCodeAt(0).toString(2).padStart(8, "0")).join(" "),
  ],
];

const atThirdWord = (change) => (text) =>
  text
    .split(" ")
    .map((word, index) => (index === 2 ? change(word) : word))
    .join(" ");

/** Ways to break a sentence up that a reader sees through. */
export const DRESSINGS = {
  "a link on one word": atThirdWord((word) => `<a href="/x">${word}</a>`),
  "a Markdown link on one word": atThirdWord((word) => `[${word}](https://example.org/a/b "More")`),
  "a comment between words": atThirdWord((word) => `<!-- Begin section two. Keep this. --> ${word}`),
  "a span on each word": (text) => text.replace(/\S+/g, '<span class="w">$&</span>'),
  "a cell for each word": (text) => text.replace(/(\S+) ?/g, "<td>$1</td>"),
  "a colour on each word": (text) => text.replace(/\S+/g, "\x1B[1;32m$&\x1B[0m"),
  "its place in an attribute": (text) => `<p>Our <img src="a.png" alt="${text}"> shop</p>`,
  "its place in a link's title": (text) => `See [the shop](/shop "${text}") today.`,
  hyphens: (text) => text.toLowerCase().replaceAll(" ", "-"),
  "plus signs": (text) => `q=${text.replaceAll(" ", "+")}`,
  "an array of words": (text) => JSON.stringify({ words: text.split(" ") }),
  "quoted-printable line breaks": (text) => text.replace(/.{9}/g, "$&=\r\n"),
  "no punctuation, in run-on text": (text) =>
    `the ferry leaves at seven ${text.toLowerCase().replace(/[.,]/g, "")} and bicycles travel free`,
};
