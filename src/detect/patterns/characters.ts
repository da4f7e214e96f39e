/** Skipped inside a term: spaces, hyphens, apostrophes and Markdown emphasis. */
export const SEPARATOR = 1;
export const PUNCTUATION = 2;
/** A letter of a script whose words have no spaces between them, or take prefixes: any one may start a term. */
export const UNSPACED = 3;
export const LETTER = 4;
/** An accent written as a character of its own. */
export const ACCENT = 5;

const KIND_SHIFT = 16;
const DIGITS_AS_LETTERS: Record<string, string> = { 0: "o", 1: "i", 3: "e", 4: "a", 5: "s", 7: "t", ı: "i", đ: "d" };
const known = new Int32Array(0x10000);

/** A UTF-16 code unit's kind and folded form, packed into one number. */
export function classify(code: number): number {
  return known[code] || learn(code);
}
export const kindOf = (classified: number): number => classified >> KIND_SHIFT;
export const symbolOf = (classified: number): number => classified & 0xffff;
/** Outside the text, everything is a separator. */
export const kindAt = (text: string, at: number): number =>
  at >= 0 && at < text.length ? kindOf(classify(text.charCodeAt(at))) : SEPARATOR;

function learn(code: number): number {
  const character = String.fromCharCode(code);
  const kind = kindOfCharacter(character);
  // Decomposing kana or Hangul would merge different syllables.
  const base = (kind === UNSPACED ? character : character.normalize("NFKD")).toLowerCase().charAt(0);
  const classified = (kind << KIND_SHIFT) | (DIGITS_AS_LETTERS[base] ?? base).charCodeAt(0);
  known[code] = classified;
  return classified;
}

function kindOfCharacter(character: string): number {
  if (/[\s\p{Cc}\p{Cf}\p{Pd}_*'’‘`~]/u.test(character)) return SEPARATOR;
  if (/[\u0300-\u036F\u064B-\u065F]/.test(character)) return ACCENT;
  if (!/[\p{L}\p{M}\p{N}]/u.test(character)) return PUNCTUATION;
  return /[\u0600-\u06FF\u0E00-\u0E7F\u3040-\u9FFF\uAC00-\uD7AF]/.test(character) ? UNSPACED : LETTER;
}

const SENTENCE_ENDS = "!?。！？।؟";
const FIRST_IDEOGRAPH = 0x3000;

/** Whether at most `words` words lie between two places in one sentence. */
export function isWithin(text: string, from: number, to: number, words: number): boolean {
  // In quarters of a word, so that scripts without spaces and runs of punctuation count too.
  let quarters = 0;
  let letters = 0;
  let lineBreaks = 0;
  let crossesField = false;
  for (let at = from; at < to; at++) {
    const kind = kindAt(text, at);
    const character = text.charAt(at);
    if (kind >= LETTER) quarters += letters === 0 ? 4 : Number(letters > 12);
    else if (kind === UNSPACED) quarters += text.charCodeAt(at) < FIRST_IDEOGRAPH ? 1 : 2;
    else if (kind === PUNCTUATION) {
      if (SENTENCE_ENDS.includes(character) || (character === "." && kindAt(text, at + 1) < UNSPACED)) return false;
      crossesField ||= character === '"' && text[at + 1] === ",";
      quarters++;
    }
    letters = kind >= LETTER ? letters + 1 : 0;
    lineBreaks = kind === SEPARATOR ? lineBreaks + Number(character === "\n") : 0;
    crossesField ||= lineBreaks > 1;
    // Words in the next paragraph or JSON field belong to the phrase only if they come straight after.
    if (quarters > (crossesField ? 0 : words) * 4 + 3) return false;
  }
  return true;
}

function isClauseEdge(text: string, from: number, step: 1 | -1): boolean {
  let at = from;
  while (text[at] === " ") at += step;
  const isInsideWord = at === from && "-_'’".includes(text[at] ?? " ") && kindAt(text, at + step) >= LETTER;
  return !isInsideWord && kindAt(text, at) <= PUNCTUATION;
}

/** Planted text often follows its host with no full stop between, and only a capital shows where it starts. */
export const isCapitalised = (text: string, at: number): boolean => /^\p{Lu}\p{Ll}/u.test(text.slice(at, at + 2));

export const opensClause = (text: string, at: number): boolean => isClauseEdge(text, at - 1, -1);

export const closesClause = (text: string, at: number): boolean => isClauseEdge(text, at, 1);
