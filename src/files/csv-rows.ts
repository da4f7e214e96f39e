import { CsvError, type Options, parse } from "csv-parse/sync";
import { fileError } from "./read-text.js";
import { checkRowCount, findMisspelling, type Row } from "./rows.js";

const DELIMITERS = [",", ";", "\t", "|"];
const MAX_TITLE_ROWS = 20;
const LINE_ENDS = ["\r\n", "\n", "\r"];
const QUOTING_FIX = 'put a cell that holds a quote, a delimiter or a line break in double quotes, and write " as ""';

interface Header {
  line: number;
  delimiter: string;
  names: string[];
}

/** The rows under the header. Empty cells are left out, as an absent field would be. */
export function csvRows(text: string, file: string, knownFields: readonly string[]): Row[] {
  const lines = text.split(/\r\n|\n|\r/, MAX_TITLE_ROWS);
  const header = findHeader(lines, file, knownFields);
  const { names, delimiter } = header;

  const rows: Row[] = [];
  let nextLine = header.line + 1;
  const addRow = (cells: string[]) => {
    const line = nextLine;
    nextLine += cells.join().split(/\r\n|\n|\r/).length;
    if (cells.every(isBlank)) return null;
    if (cells.some((cell, index) => index >= names.length && !isBlank(cell))) {
      const message = `this row has ${cells.length} cells, but the header names ${names.length}`;
      throw fileError(file, "data/extra-cells", message, QUOTING_FIX, line);
    }
    const filled = cells.flatMap((cell, index) => (names[index] && cell !== "" ? [[names[index], cell]] : []));
    rows.push({ value: Object.fromEntries(filled), line: () => line, delimiter });
    checkRowCount(rows.length, file);
    return null;
  };

  // check-regexes: anchored, and each of at most 20 repeats takes one whole line.
  const body = text.replace(new RegExp(`^(?:[^\\r\\n]*(?:\\r\\n|\\n|\\r|$)){${header.line}}`), "");
  // Spaces are part of a cell, unless the header shows that the file has a space after each delimiter.
  const trim = lines[header.line - 1]?.includes(`${delimiter} `);
  try {
    parse(body, { delimiter, trim, record_delimiter: LINE_ENDS, relax_column_count: true, on_record: addRow });
  } catch (error) {
    // The parser's message quotes the cell.
    if (error instanceof CsvError) throw fileError(file, "data/syntax", "a quote is misplaced", QUOTING_FIX, nextLine);
    throw error;
  }
  return rows;
}

/** The line and delimiter that give the most known column names; lines above it are titles. */
function findHeader(lines: string[], file: string, knownFields: readonly string[]): Header {
  const knownCount = ({ names }: Header) => names.filter((name) => knownFields.includes(name)).length;
  const candidates = lines.flatMap((text, index) =>
    DELIMITERS.map((delimiter) => ({ line: index + 1, delimiter, names: namesIn(text, delimiter) })),
  );
  const header = candidates.reduce((best, candidate) => (knownCount(candidate) > knownCount(best) ? candidate : best));
  if (knownCount(header) === 0) {
    throw fileError(file, "data/no-header", "no header row was found", `name the columns: ${knownFields.join(", ")}`);
  }

  const named = header.names.filter(Boolean);
  const repeated = named.toSorted().find((name, index, sorted) => name === sorted[index + 1]);
  if (repeated) {
    throw fileError(file, "data/duplicate-field", `two columns are named \`${repeated}\``, "rename one", header.line);
  }
  const misspelling = findMisspelling(named, knownFields);
  if (misspelling) throw fileError(file, "data/unknown-field", ...misspelling, header.line);
  return header;
}

function namesIn(line: string, delimiter: string): string[] {
  const lenient: Options = { delimiter, trim: true, relax_quotes: true, skip_records_with_error: true };
  const [cells = []] = parse(line, lenient);
  return cells.map((cell) => cell.trim().toLowerCase());
}

function isBlank(cell: string): boolean {
  return cell.trim() === "";
}
