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
