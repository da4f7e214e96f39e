/** Without the differences that a reader would not count: letter case, spacing and Unicode composition. */
export function folded(text: string): string {
  return text.normalize("NFC").toLowerCase().replace(/\s+/g, " ").trim();
}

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

const TAG_CHARACTER = /[\u{E0000}-\u{E007F}]/gu;
const HALF_PAIR = /\p{Surrogate}/gu;

/** Removes Unicode tag characters (U+E0000 to U+E007F), which a model reads and a person cannot see. */
export function stripTagCharacters(text: string): string {
  if (!text.includes("\uDB40")) return text;
  // Two stray halves on either side of a tag character would otherwise join up as a new one.
  return text.replace(HALF_PAIR, "\uFFFD").replace(TAG_CHARACTER, "");
}

export interface TextWindow {
  start: number;
  text: string;
}

const isLowSurrogate = (text: string, index: number) => (text.charCodeAt(index) & 0xfc00) === 0xdc00;

/** Covers the text so that any passage of up to `overlap` characters lies whole in some window. */
export function windowsOf(text: string, size: number, overlap: number): TextWindow[] {
  const windows: TextWindow[] = [];
  for (let offset = 0; ; offset += size - overlap) {
    const start = offset > 0 && isLowSurrogate(text, offset) ? offset - 1 : offset;
    const end = offset + size + (isLowSurrogate(text, offset + size) ? 1 : 0);
    windows.push({ start, text: text.slice(start, end) });
    if (end >= text.length) return windows;
  }
}

/** `*` stands for any text. Letter case doesn't count. */
export function matchesGlob(value: string, pattern: string): boolean {
  const text = value.toLowerCase();
  const [first = "", ...parts] = pattern.toLowerCase().split("*");
  const last = parts.pop();
  if (last === undefined) return text === first;
  if (!text.startsWith(first)) return false;
  let at = first.length;
  for (const part of parts) {
    const found = text.indexOf(part, at);
    if (found < 0) return false;
    at = found + part.length;
  }
  return text.length - last.length >= at && text.endsWith(last);
}

/** `undefined` unless the text is a whole http or https URL. */
export function parseHttpUrl(text: string): URL | undefined {
  const url = URL.parse(text);
  return url?.protocol === "http:" || url?.protocol === "https:" ? url : undefined;
}

/** A character as JSON escapes it. */
export function unicodeEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}
