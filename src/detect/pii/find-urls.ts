import { CONFIDENCE, type Hit } from "./hit.js";
import type { Table } from "./tables.js";

// Each alternative starts at a rare character and looks back for the rest. A host with no scheme needs `www.` or a path.
const START =
  /:\/\/(?<=\b((?:https?|s?ftps?|wss?):\/\/))(?=[\w[\u00c0-\u1fff])|\.(?:(?<=(?<![\w@.-])(www\.))(?=[\w-]{1,63}\.\w)|(?:com|org|net|edu|gov|io|co|us|uk|ca|de|ly|me|info|health|care|app)\/(?<=(?<![\w@./-])((?:[\w-]{1,63}\.){1,6}[a-z]{2,6}\/))(?=\w))/gi;
const PLAIN = String.raw`[^\s\x00-\x1f<>"\x60\\^|()[\]{}\u2014\u2018-\u201f\u3001-\u303f\uff01-\uff20`;
const rest = (delimiter: string) => {
  const run = `${PLAIN}${delimiter}]`;
  return new RegExp(String.raw`${run}*(?:(?:\(${run}{0,200}\)|\[${run}{0,200}\])${run}*){0,50}`, "y");
};
const REST = rest("");
const REST_OF_CELL = new Map([",", ";"].map((delimiter) => [delimiter, rest(delimiter)]));
const CLOSING_PUNCTUATION = ".,;:!?'*_";

export function findUrls(text: string, tables: readonly Table[], hits: Hit[]): void {
  let nextTable = 0;
  START.lastIndex = 0;
  for (let match = START.exec(text); match; match = START.exec(text)) {
    const start = START.lastIndex - (match[1] ?? match[2] ?? match[3] ?? "").length;
    while ((tables[nextTable]?.end ?? Number.POSITIVE_INFINITY) <= start) nextTable++;
    const table = tables[nextTable];
    const before = text.charAt(start - 1);
    // A URL may hold commas, but in a bare cell the next comma starts the next cell.
    const isBareCell = table && table.start <= start && before !== '"';
    const pattern = REST_OF_CELL.get(isBareCell ? table.delimiter : before) ?? REST;
    pattern.lastIndex = START.lastIndex;
    pattern.test(text);
    let end = pattern.lastIndex;
    START.lastIndex = end;
    while (CLOSING_PUNCTUATION.includes(text.charAt(end - 1))) end--;
    hits.push({ name: "url", start, end, confidence: CONFIDENCE.shape });
  }
}
