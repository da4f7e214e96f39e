const TAG_CHARACTER = /[\u{E0000}-\u{E007F}]/gu;
const HALF_PAIR = /\p{Surrogate}/gu;

/** Removes Unicode tag characters (U+E0000 to U+E007F), which a model reads and a person cannot see. */
export function stripTagCharacters(text: string): string {
  if (!text.includes("\uDB40")) return text;
  // Two stray halves on either side of a tag character would otherwise join up as a new one.
  return text.replace(HALF_PAIR, "\uFFFD").replace(TAG_CHARACTER, "");
}
