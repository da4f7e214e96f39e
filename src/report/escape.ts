import { stringifyJson } from "../base/json.js";
import { printable, unicodeEscape } from "../base/text.js";
import { formatNumber } from "./format.js";
import type { Mark } from "./report.js";

/** Shortens text to about `most` characters. Both ends stay, since a planted instruction often comes last. */
export function clip(text: string, most: number): string {
  // Below this, the mark would be longer than what it replaces.
  if (text.length <= most + 40) return text;
  const head = text.slice(0, Math.ceil(most * 0.6)).replace(/[\ud800-\udbff]$/, "");
  const tail = text.slice(text.length - Math.floor(most * 0.4)).replace(/^[\udc00-\udfff]/, "");
  return `${head} … (${formatNumber(text.length - head.length - tail.length)} characters left out) … ${tail}`;
}

/** The text in pieces: those at odd positions are the marked ones. */
export function splitAtMarks(text: string, marks: readonly Mark[]): string[] {
  const cuts = [0, ...marks.flatMap(({ start, end }) => [start, end])];
  return cuts.map((cut, at) => text.slice(cut, cuts[at + 1]));
}

/**
 * CI runners obey what a step prints: a line that starts with `::` on GitHub, and `##[` or `##vso[` anywhere in a line
 * on GitHub and Azure. One character of each becomes an escape, in the style of `printable`.
 */
export function defuseLogCommands(text: string): string {
  return text.replace(/^([^\S\n\r\u2028\u2029]*):(?=:)/gm, "$1\\u{3a}").replace(/(##(?:vso)?)\[/gi, "$1\\u{5b}");
}

const NAMED: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };

/**
 * For text and quoted attributes in HTML and XML. `::` and `##[` are written as references too, so that a report
 * printed in a CI log holds no command for the runner.
 */
export function escapeMarkup(text: string): string {
  return text.replace(/[&<>"']|:(?=:)|(?<=##|##vso)\[/gi, (mark) => NAMED[mark] ?? `&#${mark.charCodeAt(0)};`);
}

// What JSON.stringify leaves raw but a terminal, a CI runner or an HTML parser would act on.
const ACTIVE = /[\u007f-\u009f\u2028-\u202e\u2066-\u2069]|<(?=[/!])|(?<=##|##vso)\[/gi;

/** A value as a command prints it for `--format json`. */
export function formatJson(value: unknown): string {
  return `${inertJson(stringifyJson(value, null, 2))}\n`;
}

/** JSON that parses to the same value, and is safe in a terminal, a CI log and a `<script>` element. */
export function inertJson(json: string): string {
  return json.replace(ACTIVE, unicodeEscape);
}

/** What GitHub turns into a mention, reference, link, emoji or formula after parsing, where backslashes don't help. */
const LINKED = /[@#]|:\S|www\.|gh-\d|[\da-f]{7}|\$(?!\d)/i;
const WORD_OR_BREAKER = /[^\s|`\\]+|[|`\\]/g;
const MARKUP = /[*_~[\]<>&$]/g;

/** One line of hostile text, safe in a paragraph, heading, list item or table cell. */
export function markdownText(text: string): string {
  const escaped = defuseLogCommands(printable(text).trim()).replace(WORD_OR_BREAKER, (word) => {
    // These would end a code span or a cell, and parsers differ on their backslash escapes inside tables.
    if ("|`\\".includes(word)) return `&#${word.charCodeAt(0)};`;
    if (LINKED.test(word)) return `\`${word}\``;
    return word.replace(MARKUP, (mark) => (mark === "<" ? "&lt;" : `\\${mark}`));
  });
  // At the start of a line, these would open a list or draw a rule.
  return escaped.replace(/^(?=[-+](?![\d.])|=)/, "\\").replace(/^(\d+)(?=[.)](?:\s|$))/, "$1\\");
}

/** Hostile text as the title of a fold, where Markdown isn't parsed but GitHub still adds its links. */
export function markdownSummary(text: string): string {
  const escaped = escapeMarkup(printable(text));
  return `<summary>${LINKED.test(text) ? `<code>${escaped}</code>` : escaped}</summary>`;
}

/** Hostile text in a code block, fenced by more backticks than it holds in a row. */
export function markdownBlock(text: string): string {
  const shown = defuseLogCommands(printable(text, { keepLines: true }));
  const longest = (shown.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}text\n${shown}\n${fence}`;
}

/** Like `splitAtMarks`, for marks in any order, and with unmarked text cut to `context` characters beside each. */
export function aroundMarks(text: string, marks: readonly Mark[], context: number): string[] {
  const joined: Mark[] = [];
  for (const { start, end } of marks.toSorted((a, b) => a.start - b.start)) {
    const last = joined.at(-1);
    if (last && start <= last.end) last.end = Math.max(last.end, end);
    else joined.push({ start, end });
  }
  return splitAtMarks(text, joined).map((piece, at, { length }) => {
    if (at % 2 === 1 || piece.length <= 2 * context) return piece;
    const [head, tail] = [at > 0 ? piece.slice(0, context) : "", at < length - 1 ? piece.slice(-context) : ""];
    return `${head}…${tail}`.replace(/\p{Surrogate}/gu, "");
  });
}

/** A text in about `most` characters for each passage, with the marked ones between » and «. */
export function clipAroundMarks(text: string, marks: readonly Mark[] | undefined, most: number): string {
  if (!marks?.length) return clip(text, most);
  return aroundMarks(text, marks, most / 2)
    .map((piece, at) => (at % 2 === 1 ? `»${clip(piece, 2 * most)}«` : piece))
    .join("");
}
