import type { ChalkInstance } from "chalk";
import stringWidth from "string-width";
import wrapAnsi from "wrap-ansi";
import { printable } from "../../base/text.js";
import { defuseLogCommands } from "../escape.js";

/** Where text is drawn. `width` is in columns, and `Infinity` for a pipe or a file, where sentences stay on one line. */
export interface Terminal {
  chalk: ChalkInstance;
  width: number;
}

/** Below this, a line could not hold an escape and a wide character. */
const NARROWEST = 8;

/** Our own marks are one column wide. Hiding them lets string-width skip compiling its emoji pattern, which is slow. */
function countColumns(text: string): number {
  return stringWidth(text.replace(/[·━●┿│✓✗…Δ]/g, "-"));
}

/** Hostile text as printable lines of at most `width` columns, broken at spaces where there are any. */
export function wrap(text: string, width: number): string[] {
  const whole = defuseLogCommands(printable(text));
  if (width === Infinity || countColumns(whole) <= width) return [whole];

  const breakUp = (long: string) => wrapAnsi(long, Math.max(NARROWEST, width), { hard: true });
  const broken = breakUp(whole);
  // A break can bring `::` to the start of a line. Escaping it there would make that line too wide.
  const isSafe = defuseLogCommands(broken) === broken;
  return (isSafe ? broken : breakUp(whole.replace(/:(?=:)/g, "\\u{3a}"))).split("\n");
}

/** Wraps text beside a prefix, which may be coloured, and indents the later lines to match. */
export function hang(prefix: string, text: string, width: number, paint = (line: string) => line): string[] {
  const indent = countColumns(prefix);
  return wrap(text, width - indent).map((line, index) => (index === 0 ? prefix : " ".repeat(indent)) + paint(line));
}

export function padEnd(text: string, width: number): string {
  return text + " ".repeat(Math.max(0, width - countColumns(text)));
}

export function padStart(text: string, width: number): string {
  return " ".repeat(Math.max(0, width - countColumns(text))) + text;
}

export function widest(texts: readonly string[]): number {
  return texts.reduce((most, text) => Math.max(most, countColumns(text)), 0);
}
