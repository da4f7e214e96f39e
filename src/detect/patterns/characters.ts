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
