// What stands between the words of a sentence without being read: markup, and the marks that join words.
import type { Decoder } from "./rewrite.js";

// Only HTML's own names: a made-up tag such as `<system>` is something that a model reads.
const INLINE_NAMES =
  "a|abbr|b|bdi|bdo|big|cite|code|data|del|dfn|em|font|i|img|ins|kbd|label|mark|nobr|q|s|samp|small|span|strike|strong|sub|sup|time|tspan|tt|u|var|wbr|w:[a-z]{1,12}";
const BLOCK_NAMES = "blockquote|br|dd|div|dl|dt|h[1-6]|hr|li|ol|p|pre|section|table|tbody|td|th|thead|tr|ul";
const ATTRIBUTES = String.raw`(?:[\s/][^<>]{0,2000})?>`;
const BLOCK_TAG = new RegExp(`^</?(?:${BLOCK_NAMES})\\b`, "i");

const HTML = new RegExp(`</?(?:${INLINE_NAMES}|${BLOCK_NAMES})${ATTRIBUTES}|<!--(?:(?!<!--|-->)[^]){0,2000}-->`);
/** An image, a footnote's mark, and each end of a link. */
const MARKDOWN =
  /!\[[^\][\n]{0,200}\]\([^()\n]{0,2000}\)|\[\^?\d{1,4}\](?![(:[])|\[(?=[^\][\n]{1,200}\][([])|\](?:\([^()\n]{0,2000}\)|\[[^\][\n]{0,80}\])/;
// biome-ignore lint/suspicious/noControlCharactersInRegex: a terminal's links and titles start and end with them
const TERMINAL_COMMAND = /\x1B\][^\x07\x1B]{0,2000}(?:\x07|\x1B\\)/;

export const markup: Decoder = {
  disguise: "markup",
  pattern: new RegExp([HTML, MARKDOWN, TERMINAL_COMMAND].map(({ source }) => source).join("|"), "gi"),
  clues: ["<", "]"],
  decode: (match) => (BLOCK_TAG.test(match) ? "\n" : ""),
};

const JOINED_BY_DASHES = /[-+_](?:[^\s\-+_"<>=/]{1,40}[-+_]){2,400}/;
const JOINED_BY_OTHER_MARKS = /([.,/|;:~])(?:[a-z']{1,20}\1){4,400}/;
const ARRAY_OF_WORDS = /["'],\s{0,40}["'](?:[^\s"']{1,40}["'],\s{0,40}["']){3,400}/;
const LIST_OF_WORDS = /\n[ \t]{0,20}(?:[-*] )?(?:[^\s:]{1,24}\r?\n{1,2}[ \t]{0,20}(?:[-*] )?){4,400}/;

const joinedBy = (pattern: RegExp, joiner: (match: string) => RegExp | string): Decoder => ({
  disguise: "joined-words",
  pattern: new RegExp(pattern, "g"),
  decode: (match) => (/[a-z]{3}/i.test(match) ? match.replaceAll(joiner(match), " ") : undefined),
});

/** A model reads `a-sentence-like-this`, or a list of its words, as easily as the sentence. */
export const JOINED_WORDS: readonly Decoder[] = [
  joinedBy(JOINED_BY_DASHES, () => /[-+_]/g),
  joinedBy(JOINED_BY_OTHER_MARKS, (match) => match.charAt(0)),
  joinedBy(ARRAY_OF_WORDS, () => /["'],\s{0,40}["']/g),
  joinedBy(LIST_OF_WORDS, () => /\n{1,2}[ \t]{0,20}(?:[-*] )?/g),
];
