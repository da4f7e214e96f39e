import { type Label, type LabelKind, labelBefore } from "./labels.js";
import { endOf } from "./rules/shape-rule.js";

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

const NAME = String.raw`(?: ?"[^"\n]{0,120}" ?|[^\n\r,;\t|"{}]{0,120})`;
// A header also starts where a JSON string does: tools often return a file's content that way.
const FIRST_NAMES = new RegExp(String.raw`(?:^|": ?"(?=\w))(${NAME}([,;\t|])${NAME})(?=\2|[\r\n])`, "gm");
const NEXT_NAME = new RegExp(NAME, "y");
const CELLS = new Map(
  [",", ";", "\t", "|"].map((delimiter) => {
    const quoted = String.raw` ?"[^"]{0,50000}(?:""[^"]{0,50000}){0,500}"(?=[${delimiter}\r\n]|$)`;
    return [delimiter, new RegExp(String.raw`${quoted}|[^${delimiter}\r\n]*`, "y")];
  }),
);
const LINE_ENDS = /[\r\n]*/y;
const ENDS_SENTENCE = /(?<!\bno)[.!?:]$/i;

export function findTables(text: string): Table[] {
  const tables: Table[] = [];
  if (!text.includes("\n") && !text.includes("\r")) return tables;
  FIRST_NAMES.lastIndex = 0;
  for (let match = FIRST_NAMES.exec(text); match; match = FIRST_NAMES.exec(text)) {
    const [, firstNames = "", delimiter = ","] = match;
    let end = FIRST_NAMES.lastIndex;
    const start = end - firstNames.length;
    while (text[end] === delimiter) end = endOf(NEXT_NAME, text, end + 1);
    FIRST_NAMES.lastIndex = end;
    if (text[end] !== "\n" && text[end] !== "\r") continue;
    const header = text.slice(start, end);
    if (header.includes(", ") && ENDS_SENTENCE.test(header)) continue;
    const labels = labelsOf(header, cellEnds(header, 0, delimiter));
    const table = readRows(text, endOf(LINE_ENDS, text, end), delimiter, labels);
    if (table.end === table.start) continue;
    tables.push(table);
    FIRST_NAMES.lastIndex = table.end;
  }
  return tables;
}

/** Ragged and blank rows belong to the table. It ends at a line with no delimiter, or at another header. */
function readRows(text: string, start: number, delimiter: string, labels: readonly (Label | undefined)[]): Table {
  const table: Table = { start, end: start, delimiter, cells: [] };
  // With no label, the "header" may have been a title row.
  const isUnlabelled = !labels.some(Boolean);
  for (let followsGap = false; table.end < text.length; ) {
    const rowStart = table.end;
    const ends = cellEnds(text, rowStart, delimiter);
    const rowEnd = ends.at(-1) ?? rowStart;
    if (ends.length === 1) break;
    const mayBeHeader = (isUnlabelled || followsGap) && !/\d{5}/.test(text.slice(rowStart, rowEnd));
    if (mayBeHeader && labelsOf(text, ends, rowStart).filter(Boolean).length > (isUnlabelled ? 0 : 1)) break;

    for (const [column, end] of ends.entries()) {
      const label = labels[column];
      if (label) table.cells.push({ start: (ends[column - 1] ?? rowStart - 1) + 1, end, label });
    }
    table.end = endOf(LINE_ENDS, text, rowEnd);
    followsGap = table.end - rowEnd > (text.startsWith("\r\n", rowEnd) ? 2 : 1);
  }
  return table;
}

function cellEnds(text: string, start: number, delimiter: string): number[] {
  const cell = CELLS.get(delimiter) ?? LINE_ENDS;
  const ends = [endOf(cell, text, start)];
  while (text[cell.lastIndex] === delimiter) ends.push(endOf(cell, text, cell.lastIndex + 1));
  return ends;
}

function labelsOf(text: string, ends: readonly number[], start = 0): (Label | undefined)[] {
  return ends.map((end, column) => {
    const name = text.slice((ends[column - 1] ?? start - 1) + 1, end);
    const bare = name.length > 120 ? "" : name.replace(/\([^()]*\)|[ _]?\d"?$/, "");
    return labelBefore(bare, bare.length) ?? labelBefore(name, name.length);
  });
}

/** What the numbered fields of HL7 v2's patient, next of kin, guarantor and insurance segments hold. */
const FIELDS: Record<string, Record<number, LabelKind>> = {
  PID: { 2: "mrn", 3: "mrn", 4: "mrn", 11: "zip", 13: "phone", 14: "phone", 18: "account", 19: "ssn", 20: "license" },
  NK1: { 4: "zip", 5: "phone", 6: "phone" },
  GT1: { 2: "account", 5: "zip", 6: "phone", 7: "phone", 12: "ssn" },
  IN1: { 8: "health-plan", 19: "zip", 36: "health-plan", 49: "health-plan" },
};
const SEGMENT = /^(?:PID|NK1|GT1|IN1)\|.*/gm;

/** These messages have no labels: a field's position says what it is. */
export function findHl7Cells(text: string): Cell[] {
  const cells: Cell[] = [];
  if (!text.includes("|")) return cells;
  for (const { 0: segment, index } of text.matchAll(SEGMENT)) {
    const kinds = FIELDS[segment.slice(0, 3)] ?? {};
    let start = index;
    for (const [position, field] of segment.split("|").entries()) {
      const kind = kinds[position];
      if (kind) cells.push({ start, end: start + field.length, label: { kind, certain: true, onEarlierLine: false } });
      start += field.length + 1;
    }
  }
  return cells;
}
