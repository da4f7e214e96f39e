// Tables in plain text: CSV, TSV, Markdown, SQL, and what database clients print.
import type { Range } from "../../normalise/rewrite.js";
import { countUpTo } from "../../normalise/rewrite.js";
import { endOf } from "../rules/shape-rule.js";
import { type Column, countLabels, labelCell, labelRow, readHeader, type Structure, type Table } from "./fields.js";

const DELIMITERS = [",", ";", "\t", "|", "│"];
const NAME = String.raw`(?: ?"[^"\n]{0,120}" ?|[^\n\r,;\t|│"{}]{0,120})`;
// A header also starts where a JSON string does: tools often return a file's content that way.
const FIRST_NAMES = new RegExp(String.raw`(?:^|": ?"(?=\w))(${NAME}([,;\t|│])${NAME})(?=\2|[\r\n])`, "gm");
const NEXT_NAME = new RegExp(NAME, "y");
const CELLS = new Map(
  DELIMITERS.map((delimiter) => {
    const quoted = ` ?"[^"]{0,50000}(?:""[^"]{0,50000}){0,500}"(?=[${delimiter}\\r\\n]|$)`;
    return [delimiter, new RegExp(String.raw`${quoted}|[^${delimiter}\r\n]*`, "y")];
  }),
);
/** Line ends, and any ruled lines that follow. */
const TO_NEXT_ROW = /[\r\n]*(?:(?=[^\r\n]{0,8}[-=─═]{3})[-=+|: \u2500-\u257f]{3,4000}[\r\n]{1,2}){0,2}/y;
const BLANK_LINE = /\n\r?\n|\r\r/;
/** A long number, or a sentence. */
const IS_DATA = /\d{5}|[.?!]["”)]?$(?<!no\.)(?<=.{80})/i;
const ENDS_SENTENCE = /(?<!\bno)[.!?:]$/i;

export function readTables(text: string, found: Structure): void {
  if (text.includes(")") && /\)\s{1,20}values/i.test(text)) readInserts(text, found);
  if (!text.includes("\n") && !text.includes("\r")) return;
  FIRST_NAMES.lastIndex = 0;
  for (let match = FIRST_NAMES.exec(text); match; match = FIRST_NAMES.exec(text)) {
    const [, firstNames = "", delimiter = ","] = match;
    let end = FIRST_NAMES.lastIndex;
    const start = end - firstNames.length;
    while (text[end] === delimiter) end = endOf(NEXT_NAME, text, end + 1);
    FIRST_NAMES.lastIndex = end;
    if (text[end] !== "\n" && text[end] !== "\r") continue;
    const header = text.slice(start, end);
    if ((header.includes(", ") && ENDS_SENTENCE.test(header)) || /^\W?[A-Z][A-Z\d]{2}\|[\d|^]/.test(header)) continue;
    const columns = readHeader(header, cellsAt(header, 0, delimiter));
    const table = readRows(text, endOf(TO_NEXT_ROW, text, end), delimiter, columns, found);
    if (table.end === table.start) continue;
    found.tables.push(table);
    // A column called `ward` or `hope` is nobody.
    if (countLabels(columns) > 0 && /^[a-z\d_,;|\t"]+$/.test(header)) found.coded.push({ start, end });
    FIRST_NAMES.lastIndex = table.end;
  }
  readAlignedTables(text, found);
}

/** Ragged and blank rows belong to the table. It ends at a line with no delimiter, or at another header. */
function readRows(text: string, start: number, delimiter: string, columns: Column[], found: Structure) {
  const table: Table = { start, end: start, delimiter };
  // With no label, the "header" may have been a title row.
  const isUnlabelled = countLabels(columns) === 0;
  const isRuledOff = /[-=─═]{3}[-=+|: \u2500-\u257f]{0,3}[\r\n]{1,2}$/.test(text.slice(Math.max(0, start - 8), start));
  for (let followsGap = false; table.end < text.length; ) {
    const row = cellsAt(text, table.end, delimiter);
    const rowEnd = row.at(-1)?.end ?? table.end;
    if (row.length === 1) break;
    const mayBeHeader = (followsGap || (isUnlabelled && !isRuledOff)) && !IS_DATA.test(text.slice(table.end, rowEnd));
    if (mayBeHeader && countLabels(readHeader(text, row)) > (isUnlabelled ? 0 : 1)) break;

    labelRow(text, row, columns, found);
    table.end = endOf(TO_NEXT_ROW, text, rowEnd);
    followsGap = BLANK_LINE.test(text.slice(rowEnd, table.end));
  }
  return table;
}

function cellsAt(text: string, first: number, delimiter: string): Range[] {
  const cell = CELLS.get(delimiter) as RegExp;
  const cells = [{ start: first, end: endOf(cell, text, first) }];
  while (text[cell.lastIndex] === delimiter) {
    const start = cell.lastIndex + 1;
    cells.push({ start, end: endOf(cell, text, start) });
  }
  return cells;
}

const INSERT = /\bINTO [\w."`[\]]{1,80} ?\(([^()]{1,2000})\)\s{1,20}VALUES/gi;
const SQL_ROW = /[\s,]{0,40}\(/y;
const SQL_VALUE = /(\s{0,40})('[^']{0,2000}(?:''[^']{0,2000}){0,20}'|[^\s,'()]{1,200}(?:\(\))?)\s{0,40}([,)])/y;

/** The rows of SQL's `INSERT INTO t (columns) VALUES (…), (…)`. */
function readInserts(text: string, found: Structure): void {
  for (const { 0: head, 1: names = "", index } of text.matchAll(INSERT)) {
    const columns = readHeader(names, cellsAt(names.replace(/[\r\n]/g, " "), 0, ","));
    for (let at = endOf(SQL_ROW, text, index + head.length); at > 0; at = endOf(SQL_ROW, text, at)) {
      const row: Range[] = [];
      for (let mark: string | undefined = ","; mark === ","; ) {
        SQL_VALUE.lastIndex = at;
        const [whole = "", space = "", value = "", next] = SQL_VALUE.exec(text) ?? [];
        row.push({ start: at + space.length, end: at + space.length + value.length });
        at += whole.length;
        mark = next;
      }
      labelRow(text, row, columns, found);
    }
  }
}

const ALIGNED_HEADER =
  /^ {0,20}(?:[A-Za-z][\w#./()]{0,30}(?: [\w#./()]{1,30}){0,3} {2,60}){1,40}[A-Za-z][\w#./() ]{0,60}$/gm;
const ALIGNED_CELL = /\S+(?: \S+)*/g;
const NEXT_LINE = /\r?\n([^\r\n]{1,2000})(?![^\r\n])/y;

/** Columns that are lined up with spaces. A cell belongs to the header that it stands under. */
function readAlignedTables(text: string, found: Structure): void {
  if (!text.includes("  ") || !/ {2}(?<=[^ ] {2})(?<=^ {0,20}[A-Za-z][\w#./() ]{0,60} {2})/m.test(text)) return;
  const cellsOf = (line: string, offset: number) =>
    [...line.matchAll(ALIGNED_CELL)].map(({ 0: cell, index }) => ({
      start: offset + index,
      end: offset + index + cell.length,
    }));
  ALIGNED_HEADER.lastIndex = 0;
  for (let match = ALIGNED_HEADER.exec(text); match; match = ALIGNED_HEADER.exec(text)) {
    const header = cellsOf(match[0], 0);
    const columns = readHeader(match[0], header);
    if (countLabels(columns) === 0) continue;
    NEXT_LINE.lastIndex = ALIGNED_HEADER.lastIndex;
    for (let line = NEXT_LINE.exec(text)?.[1]; line?.includes("  "); line = NEXT_LINE.exec(text)?.[1]) {
      const offset = NEXT_LINE.lastIndex - line.length;
      ALIGNED_HEADER.lastIndex = NEXT_LINE.lastIndex;
      for (const cell of cellsOf(line, offset)) {
        const under = header.findIndex(({ start, end }) => cell.start - offset < end && start < cell.end - offset);
        labelCell(cell, columns[under], found);
      }
    }
  }
}

/** A mark that parts the fields of some format, with the punctuation around it. A comma before a space is prose. */
const FIELD_BREAK = /<\/?[A-Za-z][^<>]{0,200}>|[|│^~\t\r\n"<>]|[,;](?! )|\*(?=\S)| {3}/g;
const CELL_BREAK = new RegExp(`${FIELD_BREAK.source}|[,;]`, "g");
const CONTENT = /[\p{L}\p{N}](?:.*[\p{L}\p{N}][\p{M}.]?)?/su;

/** The parts of a passage between delimiters, so that masking it loses no column, field or tag. */
export function betweenDelimiters<Found extends Range>(
  text: string,
  passage: Found,
  tables: readonly Table[],
): Found[] {
  const table = tables[countUpTo(passage.start, tables.length, (at) => tables[at]?.start ?? 0) - 1];
  const value = text.slice(passage.start, passage.end);
  const isInTable = table && passage.start < table.end && value.includes(table.delimiter);
  const breaks = [...value.matchAll(isInTable && !isQuoted(text, passage.start) ? CELL_BREAK : FIELD_BREAK)];
  if (breaks.length === 0) return [passage];
  const starts = [0, ...breaks.map(({ 0: mark, index }) => index + mark.length)];
  return starts.flatMap((from, at) => {
    const content = CONTENT.exec(value.slice(from, breaks[at]?.index));
    const start = passage.start + from + (content?.index ?? 0);
    return content ? { ...passage, start, end: start + content[0].length } : [];
  });
}

const OPEN_QUOTE = /(?<=(?:^|[,;]) ?"(?![,;])[^"\r\n]{0,400})/my;

function isQuoted(text: string, at: number): boolean {
  OPEN_QUOTE.lastIndex = at;
  return OPEN_QUOTE.test(text);
}
