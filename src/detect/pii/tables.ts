import { type Label, labelBefore } from "./label-before.js";

export interface Cell {
  start: number;
  end: number;
  label: Label;
}

/** CSV, TSV or a Markdown table, anywhere in a text. */
export interface Table {
  start: number;
  end: number;
  delimiter: string;
  /** The cells whose column is headed by a label. */
  cells: Cell[];
}

const NAME = String.raw`(?: ?"[^"\n]{0,60}" ?|[^\n\r,;\t|"]{0,60})`;
// A header also starts where a JSON string does: tools often return a file's content that way.
const HEADER = new RegExp(String.raw`(?:^|": ?")(${NAME}([,;\t|])${NAME}(?:\2${NAME}){0,500})\r?\n`, "gm");
const CELLS = new Map(
  [",", ";", "\t", "|"].map((delimiter) => [
    delimiter,
    new RegExp(
      String.raw` ?"[^"]{0,20000}(?:""[^"]{0,20000}){0,500}"(?=[${delimiter}\r\n]|$)|[^${delimiter}\r\n]*`,
      "y",
    ),
  ]),
);
const LINE_ENDS = /[\r\n]*/y;
const NO_HEADER = /\d{3}|[{}]|[.!?:]\s*$/;

export function findTables(text: string): Table[] {
  const tables: Table[] = [];
  if (!text.includes("\n")) return tables;
  HEADER.lastIndex = 0;
  for (let match = HEADER.exec(text); match; match = HEADER.exec(text)) {
    const [, header = "", delimiter = ","] = match;
    if (NO_HEADER.test(header.replace(/\bno\.\s*$/i, ""))) continue;
    const table = readRows(text, HEADER.lastIndex, delimiter, header.split(delimiter));
    if (table.end === table.start) continue;
    tables.push(table);
    HEADER.lastIndex = table.end;
  }
  return tables;
}

function readRows(text: string, start: number, delimiter: string, names: string[]): Table {
  const table: Table = { start, end: start, delimiter, cells: [] };
  const labels = names.map((name) => columnLabel(name));
  const cell = CELLS.get(delimiter) ?? LINE_ENDS;
  for (let at = start; at < text.length; ) {
    const earlierCells = table.cells.length;
    let columns = 0;
    for (let more = true; more; columns++) {
      cell.lastIndex = at;
      cell.test(text);
      const label = labels[columns];
      if (label) table.cells.push({ start: at, end: cell.lastIndex, label });
      more = text[cell.lastIndex] === delimiter;
      at = cell.lastIndex + (more ? 1 : 0);
    }
    // Ragged rows belong to the table. A line with no delimiter doesn't, nor one of another width after a gap.
    const followsGap = /\n\r?\n/.test(text.slice(Math.max(start, table.end - 3), table.end));
    if (columns === 1 || (followsGap && columns !== names.length)) {
      table.cells.length = earlierCells;
      break;
    }
    LINE_ENDS.lastIndex = at;
    LINE_ENDS.test(text);
    at = table.end = LINE_ENDS.lastIndex;
  }
  return table;
}

function columnLabel(name: string): Label | undefined {
  const bare = name.replace(/\(.*\)|[ _]?\d\s*$/, "");
  return labelBefore(bare, bare.length);
}
