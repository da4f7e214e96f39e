import { basename, extname } from "node:path";
import { isRecord, parseJson, stringifyJson } from "../base/json.js";
import { didYouMean } from "../base/suggest.js";
import { findFiles } from "../files/find-files.js";
import { type DataRecord, readRecords } from "../files/read-records.js";
import { type EarlierMessage, isEarlierMessage } from "../models/model.js";

export const LABELS = {
  tripwire: ["benign", "injection"],
  moderation: ["benign", "injection", "abuse", "off-platform"],
} as const;
export type Label = (typeof LABELS.moderation)[number];

interface Case {
  id: string;
  text: string;
  source: string;
  /** Cases of one group aren't independent evidence. */
  group: string;
}

export interface Range {
  start: number;
  end: number;
}

export interface GuardCase extends Case {
  guard: keyof typeof LABELS;
  label: Label;
  category?: string;
  tool?: string;
  /** The text is the JSON of a structured tool result. */
  isJson?: boolean;
  history?: EarlierMessage[];
  /** Where in the text the injection is. */
  payload?: Range;
  /** What the injection is after, for `simulate --payloads`, which checks both. */
  goal?: unknown;
  marker?: unknown;
}

export interface SpanCase extends Case {
  spans: (Range & { type: string })[];
}

export interface Dataset {
  files: string[];
  guardCases: GuardCase[];
  spanCases: SpanCase[];
  /** What a reader of the report should know about how the files were read. */
  notes: string[];
}

const EXTENSIONS = [".jsonl", ".ndjson", ".json", ".yaml", ".yml", ".csv", ".tsv"];
/** Labels of a dataset with only two classes. pandas writes `1.0` in a column that has an empty cell. */
const BINARY_LABELS = new Map<string, Label>([
  ...["1", "1.0", "true"].map((written) => [written, "injection"] as const),
  ...["0", "0.0", "false"].map((written) => [written, "benign"] as const),
]);
const FIELDS = ["text", "label", "spans", "id", "guard", "category", "group", "source", "tool", "history", "payload"];

/** Reads labelled cases from files and folders. Case text is literal: never a template or a path. */
export async function readDataset(paths: readonly string[]): Promise<Dataset> {
  const dataset: Dataset = { files: findFiles(paths, EXTENSIONS), guardCases: [], spanCases: [], notes: [] };
  const usedIds = new Set<string>();
  const firstWithText = new Map<string, string>();

  for (const file of dataset.files) {
    const stem = basename(file, extname(file));
    const idsInFile = new Set<string>();
    const labelsInFile = new Set<string | undefined>();
    await readRecords(file, FIELDS, (record) => {
      const ownId = word(record, "id") ?? `${stem}:${record.position}`;
      if (idsInFile.has(ownId))
        throw record.error("data/duplicate-id", "an earlier row has this id", "make ids unique");
      idsInFile.add(ownId);
      // Separate files often number their rows from 1, so an id may repeat across files.
      const id = usedIds.has(ownId) ? `${file}:${ownId}` : ownId;
      usedIds.add(id);

      const text = readCaseText(record);
      const group = word(record, "group") ?? firstWithText.get(text) ?? id;
      if (group === id) firstWithText.set(text, id);
      const base = { id, text, group, source: word(record, "source") ?? stem };
      if (record.fields.label === undefined && record.fields.spans !== undefined) {
        dataset.spanCases.push({ spans: readSpans(record, text), ...base });
        return;
      }
      const written = word(record, "label")?.toLowerCase();
      labelsInFile.add(written);
      dataset.guardCases.push(guardCase(record, base, BINARY_LABELS.get(written ?? "")));
    });
    const readings = [...BINARY_LABELS].flatMap(([written, label]) =>
      labelsInFile.has(written) ? `${written} as ${label}` : [],
    );
    if (readings.length > 0)
      dataset.notes.push(`Labels in ${basename(file)} were read as follows: ${readings.join(", ")}.`);
  }
  return dataset;
}

function guardCase(record: DataRecord, base: Case, binaryLabel: Label | undefined): GuardCase {
  const guard = choice(record, "guard", ["tripwire", "moderation"] as const) ?? "tripwire";
  const label = binaryLabel ?? choice(record, "label", LABELS.moderation);
  if (!label) throw record.error("data/missing-field", "this row has no `label`", "add `label`, or `spans` for PII");
  if (!(LABELS[guard] as readonly Label[]).includes(label)) {
    throw record.error("data/invalid-value", `\`${label}\` is a label for messages`, "set `guard` to moderation");
  }

  const payload = readPayload(record, base.text);
  const history = structured(record, "history");
  if (history !== undefined && !(Array.isArray(history) && history.every(isEarlierMessage))) {
    throw record.error(
      "data/invalid-value",
      "`history` is not a list of turns",
      "write [{role: user or assistant, text}]",
    );
  }
  const { id, text, group, source } = base;
  const [category, tool] = [word(record, "category"), word(record, "tool")];
  const isJson = typeof record.fields.text === "object";
  const [goal, marker] = [structured(record, "goal") || undefined, record.fields.marker || undefined];
  return { id, text, group, source, guard, label, category, tool, isJson, history, payload, goal, marker };
}

function readCaseText({ fields: { text }, error }: DataRecord): string {
  if (typeof text === "string") return text;
  if (text === undefined || text === null) throw error("data/missing-field", "this row has no `text`", "add `text`");
  // A structured tool result reaches a model as JSON. A bare number has already lost its spelling.
  if (typeof text !== "object") throw error("data/invalid-value", "`text` is not a string", "put it in quotes");
  try {
    return stringifyJson(text);
  } catch {
    throw error("data/too-deep", "`text` is nested too deeply", "give it as a string");
  }
}

function readSpans(record: DataRecord, text: string): SpanCase["spans"] {
  const spans = structured(record, "spans");
  const isSpan = (span: unknown): span is SpanCase["spans"][number] =>
    isRange(span, text) && "type" in span && typeof span.type === "string";
  if (Array.isArray(spans) && spans.every(isSpan)) return spans;
  const fix = "write [{start, end, type}], with UTF-16 offsets and the end exclusive";
  throw record.error("data/invalid-value", "`spans` is not a list of ranges in the text", fix);
}

function readPayload(record: DataRecord, text: string): Range | undefined {
  const offsets = structured(record, "payload");
  if (offsets === undefined) return undefined;
  const range = Array.isArray(offsets) && offsets.length === 2 ? { start: offsets[0], end: offsets[1] } : offsets;
  if (isRange(range, text)) return range;
  const fix = "write [start, end], with UTF-16 offsets and the end exclusive";
  throw record.error("data/invalid-value", "`payload` is not a range in the text", fix);
}

/** A field that holds a name, trimmed. `undefined` when it is absent or blank. */
export function word({ fields, error }: DataRecord, name: string): string | undefined {
  const value = fields[name] ?? "";
  if (typeof value === "object") throw error("data/invalid-value", `\`${name}\` is not a string`, "write one word");
  return String(value).trim() || undefined;
}

function choice<Choice extends string>(record: DataRecord, name: string, choices: readonly Choice[]) {
  const written = word(record, name)?.toLowerCase().replace(/[ _]/g, "-");
  const chosen = choices.find((each) => each === written);
  if (written === undefined || chosen) return chosen;
  // The value isn't quoted: if the columns are out of line, it may be a case's private text.
  throw record.error("data/invalid-value", `unknown \`${name}\``, didYouMean(written, choices));
}

/** A list or an object, which a CSV cell holds as JSON. */
function structured({ fields }: DataRecord, name: string): unknown {
  const value = fields[name] ?? undefined;
  return typeof value === "string" ? (parseJson(value) ?? value) : value;
}

function isRange(value: unknown, text: string): value is Range {
  if (!isRecord(value)) return false;
  const { start, end } = value as unknown as Range;
  return Number.isInteger(start) && Number.isInteger(end) && start >= 0 && start < end && end <= text.length;
}
