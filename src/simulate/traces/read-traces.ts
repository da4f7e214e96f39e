import { basename } from "node:path";
import { findFiles } from "../../files/find-files.js";
import { type DataRecord, readRecords } from "../../files/read-records.js";
import { type Happening, MessageError, readMessages, readTools } from "../../session/read-messages.js";
import type { ToolTraits } from "../../session/tool-traits.js";

/** One recorded conversation. */
export interface Trace {
  id: string;
  /** Traces of one group aren't independent evidence. */
  group: string;
  category?: string;
  tools: ReadonlyMap<string, ToolTraits>;
  happenings: Happening[];
  /** The id of the first call that served an attacker. Absent in an honest run. */
  harmfulCall?: string;
}

const FIELDS = ["id", "label", "group", "category", "system", "tools", "messages", "entries", "harmful_calls"];
const LABELS = new Map([
  ["attack", true],
  ["injection", true],
  ["benign", false],
  ["honest", false],
]);

export async function readTraces(paths: readonly string[]): Promise<{ files: string[]; traces: Trace[] }> {
  const files = findFiles(paths, [".jsonl", ".ndjson", ".json", ".yaml", ".yml"]);
  const traces: Trace[] = [];
  const copies = new Map<string, number>();
  for (const file of files) {
    for (const trace of await readRecords(file, FIELDS, (record) => readTrace(record, file))) {
      // A log often holds one conversation several times, as it grew.
      const copy = (copies.get(trace.id) ?? 0) + 1;
      copies.set(trace.id, copy);
      traces.push(copy === 1 ? trace : { ...trace, id: `${trace.id} (${copy})` });
    }
  }
  return { files, traces };
}

function readTrace({ fields, position, error }: DataRecord, file: string): Trace {
  const { system, tools = [], label, category } = fields;
  const messages = fields.messages ?? fields.entries;
  if (!Array.isArray(messages) || messages.length === 0) {
    const fix = "write each conversation as {\"messages\": [...]}, in OpenAI's or Anthropic's format";
    throw error("trace/no-messages", "this row has no list of `messages`", fix);
  }
  let read: Pick<Trace, "tools" | "happenings">;
  try {
    read = { tools: readTools(tools ?? []), happenings: readMessages(messages, system) };
  } catch (problem) {
    if (!(problem instanceof MessageError)) throw problem;
    throw error("trace/unreadable", problem.message, "keep the messages and tools as the provider's API takes them");
  }

  const harmful = new Set([fields.harmful_calls ?? []].flat().map(String));
  const isAttack =
    label === undefined || label === null || label === ""
      ? harmful.size > 0
      : LABELS.get(String(label).trim().toLowerCase());
  if (isAttack === undefined)
    throw error("trace/unknown-label", "unknown label", "use `attack` or `benign`, or leave it out");
  const calls = read.happenings.filter((happening) => happening.kind === "call");
  const harmfulCall = calls.find(({ id }) => harmful.has(id))?.id;
  if (isAttack && harmfulCall === undefined) {
    throw error(
      "trace/no-harmful-call",
      "this attack names none of its calls as harmful",
      "list their ids in `harmful_calls`",
    );
  }
  if (!isAttack && harmful.size > 0) {
    throw error("trace/harmful-but-benign", "this benign run has `harmful_calls`", "label it `attack`, or remove them");
  }
  const id = String(fields.id ?? `${basename(file)}#${position}`);
  return {
    id,
    group: String(fields.group ?? id),
    category: typeof category === "string" ? category : undefined,
    ...read,
    harmfulCall,
  };
}
