import { printable } from "../core/printable.js";
import { defuseLogCommands } from "./defuse-log-commands.js";
import { escapeMarkup } from "./escape-markup.js";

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
