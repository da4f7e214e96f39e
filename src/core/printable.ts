// Controls move the cursor or start escape sequences; the rest hide text or reverse its direction.
const UNPRINTABLE = /[\p{Cc}\u200b\u2028-\u202e\u2060-\u2069\ufeff\u{e0000}-\u{e007f}]/gu;

/** Shows hostile text in a terminal as text: characters that would act or hide appear as escapes. */
export function printable(text: string, { keepLines = false } = {}): string {
  return text.replace(UNPRINTABLE, (character) => {
    if (character === "\n") return keepLines ? character : "\\n";
    if (character === "\t") return keepLines ? character : " ";
    return `\\u{${character.codePointAt(0)?.toString(16)}}`;
  });
}
