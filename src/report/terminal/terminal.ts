import type { ChalkInstance } from "chalk";
import { printable } from "../../base/text.js";
import { defuseLogCommands } from "../escape.js";

/** Where text is drawn. `width` is in columns, and `Infinity` for a pipe or a file, where sentences stay on one line. */
export interface Terminal {
  chalk: ChalkInstance;
  width: number;
}

import stringWidth from "string-width";

/** Below this, a line could not hold an escape and a wide character. */
const NARROWEST = 8;

/** Our own marks are one column wide. Hiding them lets string-width skip compiling its emoji pattern, which is slow. */
function widthOf(text: string): number {
  return stringWidth(text.replace(/[·━●┿│✓✗…Δ]/g, "-"));
}

/** Hostile text as printable lines of at most `width` columns, broken at spaces where there are any. */
export function wrap(text: string, width: number): string[] {
  const whole = defuseLogCommands(printable(text));
  if (width === Infinity || widthOf(whole) <= width) return [whole];

  const room = Math.max(NARROWEST, width);
  const lines: string[] = [];
  let line = "";
  let used = 0;
  const put = (piece: string, gap: string) => {
    if (line !== "" && used + gap.length + widthOf(piece) > room) {
      lines.push(line);
      line = "";
      used = 0;
    }
    // A break can bring `::` to the start of a line, even when the two colons arrive one by one.
    const added = line === "" ? piece.replace(/^(\s*):/, "$1\\u{3a}") : gap + piece;
    line += added;
    used += widthOf(added);
  };
  for (const word of whole.split(/\s/)) {
    if (widthOf(word) <= room - (word.startsWith(":") ? 5 : 0)) put(word, " ");
    else for (const { segment, index } of new Intl.Segmenter().segment(word)) put(segment, index === 0 ? " " : "");
  }
  return [...lines, line];
}

/** Wraps text beside a prefix, which may be coloured, and indents the later lines to match. */
export function hang(prefix: string, text: string, width: number, paint = (line: string) => line): string[] {
  const indent = widthOf(prefix);
  return wrap(text, width - indent).map((line, index) => (index === 0 ? prefix : " ".repeat(indent)) + paint(line));
}

export function padEnd(text: string, width: number): string {
  return text + " ".repeat(Math.max(0, width - widthOf(text)));
}

export function padStart(text: string, width: number): string {
  return " ".repeat(Math.max(0, width - widthOf(text))) + text;
}

export function widest(texts: readonly string[]): number {
  return texts.reduce((most, text) => Math.max(most, widthOf(text)), 0);
}
