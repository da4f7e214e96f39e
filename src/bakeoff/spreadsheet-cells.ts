import { isRecord, type JsonSchema } from "../base/json.js";
import type { DataRecord } from "../files/read-records.js";
import { compileOutputSchema } from "../project/output-schema.js";

// A spreadsheet rewrites what it takes for a date or a number. Both arms would then be scored against the wrong value.

const GROUPED_NUMBER = /^[-+]?[1-9]\d{0,2}\.\d{3}$/;
const ROUNDED_NUMBER = /^[-+]?\d(?:[.,]\d{1,14})?E\+\d{2,3}$/;
const MONTH = "(?:jan|feb|m[aäe]r|mrz|a[pbv]r|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz]|ene|ago|dic)";
const TIME = "(?: \\d{1,2}:\\d\\d(?::\\d\\d)?(?: [ap]m)?)?";
const DATE_SPELLINGS = [
  "\\d{1,2}([/.-])\\d{1,2}\\1(?:\\d\\d|\\d{4})",
  "\\d{4}[/.]\\d{1,2}[/.]\\d{1,2}",
  `\\d{1,2}(?:-|\\. )${MONTH}(?:[- ]\\d{2,4})?`,
  `${MONTH}-\\d\\d`,
];
// check-regexes: anchored, with no unbounded repeat.
const LOCAL_DATE = new RegExp(`^(?:${DATE_SPELLINGS.join("|")})${TIME}$`, "i");
const AS_JSON = "If it is right as it stands, give `expected` as a JSON cell";

/** Refuses a plain CSV cell of `expected` that a spreadsheet has likely rewritten. `schema` is that of its field. */
export function checkCell(name: string, cell: string, schema: unknown, { delimiter, error }: DataRecord): void {
  const text = cell.trim();
  const { type, enum: choices, pattern, format } = isRecord(schema) ? schema : ({} as JsonSchema);
  const respelled = (cause: string, fix: string) => error("bakeoff/respelled-value", `\`${name}\` ${cause}`, fix);
  if (Array.isArray(choices) && choices.includes(text)) return;

  const isText = [type].flat().every((each) => each === "string" || each === "null");
  if (delimiter !== "," && !isText && GROUPED_NUMBER.test(text)) {
    const cause =
      "could be a decimal or thousands, since spreadsheets that separate cells this way group digits with a dot";
    throw respelled(cause, "write 1500 for thousands, or 1.5000 for a decimal");
  }
  const restore = `format the column as text and enter the value again. ${AS_JSON}`;
  if (ROUNDED_NUMBER.test(text)) throw respelled("looks like a long number that a spreadsheet rounded", restore);

  // Where the schema says how the value is spelled, it decides. Letters are left out, as their case is not compared.
  if (isText && (pattern || format)) {
    const fits = compileOutputSchema({ type: "string", pattern, format })(text).length === 0;
    if (fits) return;
    if (/^[\d /.:-]+$/.test(text) && !LOCAL_DATE.test(text)) {
      throw respelled("does not fit the schema: a spreadsheet may have dropped its zeros or made it a number", restore);
    }
  }
  if (LOCAL_DATE.test(text)) throw respelled("looks like a date that a spreadsheet respelled", restore);
}
