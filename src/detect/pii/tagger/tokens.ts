// How the tagger reads text. Training reads its examples through this file too.

/** A word, a number, a line break, or up to three marks. */
const TOKEN = /\p{L}[\p{L}\p{M}]{0,39}|\d+|[\r\n]\s*|[^\s\p{L}\d]{1,3}/gu;
const CASES = [
  /^\p{Ll}\p{M}*$/u,
  /^\p{Lu}\p{M}*$/u,
  /^[\p{Ll}\p{M}]+$/u,
  /^\p{Lu}[\p{Ll}\p{M}]+$/u,
  /^[\p{Lu}\p{M}]+$/u,
  /^(?:Ma?c|D[aei]|L[ae])\p{Lu}\p{Ll}+$/u,
  /^\p{Lu}/u,
  /^\p{Ll}/u,
  /^\p{L}/u,
  /^\d/,
  /^\s/,
  /^/,
];
export const SHAPES = CASES.length * 3;
/** Training pads with bucket 0. */
export const AFFIX_BUCKETS = 16_384;

const MAX_AFFIXES = 16;

export interface Token {
  text: string;
  start: number;
  /** What stands before it: 0 for nothing, 1 for a space or the start of the text, 2 for more or for a tab. */
  gap: number;
}

export function* tokensOf(text: string): Generator<Token> {
  let end = -1;
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    yield { text: token, start: index, gap: text[index - 1] === "\t" ? 2 : Math.min(index - end, 2) };
    end = index + token.length;
  }
}

/** FNV-1a. The weights name a word by the hash of its key. */
export function hashText(text: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return hash >>> 0;
}

export interface Features {
  /** In lower case, without accents, and with a number reduced to its length. */
  key: string;
  shape: number;
  /** Its first and last letters and its runs of three, which are all that is known of a word outside the vocabulary. */
  affixes: number[];
}

export function featuresOf({ text, gap }: Pick<Token, "text" | "gap">): Features {
  const key = keyOf(text);
  const edged = `<${key}>`;
  const affixes = [edged.slice(0, 3), edged.slice(0, 5), edged.slice(-3), edged.slice(-5)];
  for (let at = 0; at + 3 <= edged.length && affixes.length < MAX_AFFIXES; at++) affixes.push(edged.slice(at, at + 3));
  return {
    key,
    shape: CASES.findIndex((pattern) => pattern.test(text)) * 3 + gap,
    affixes: affixes.map((affix) => 1 + (hashText(affix) % (AFFIX_BUCKETS - 1))),
  };
}

function keyOf(text: string): string {
  if (/^\d/.test(text)) return "0".repeat(Math.min(text.length, 7));
  if (/^\s/.test(text)) return text.indexOf("\n") === text.lastIndexOf("\n") ? "\n" : "\n\n";
  return text.normalize("NFD").replace(/\p{M}/gu, "").replaceAll("’", "'").toLowerCase();
}
