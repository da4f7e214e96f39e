// What a person's decision on a kept text does: it becomes a regression case, and an honest passage is allowed.
import { join } from "node:path";
import { isMap, isSeq, parseDocument } from "yaml";
import { digest } from "../base/digest.js";
import { ModelrigError } from "../base/errors.js";
import { isFile } from "../files/find-files.js";
import { readText } from "../files/read-text.js";
import { writeFileWhole } from "../files/write-file.js";
import { discardKeptText, type KeptText, readKeptTexts } from "../guard/kept-texts.js";
import { configFileIn, type Project } from "../project/load-project.js";

export const DECISIONS = ["honest", "attack", "discard"] as const;
export type Decision = (typeof DECISIONS)[number];

/** Each process keeps its own copy of a text that it stops. One decision covers them all. */
const contentOf = ({ guard, text, allow }: KeptText) => digest([guard, text, allow]);

/** The kept texts with these ids, or all of them. */
export function textsToReview({ stateDir }: Project, ids: readonly string[]): KeptText[] {
  const all = readKeptTexts(stateDir);
  const absent = ids.find((id) => !all.some((kept) => kept.id === id));
  const named = all.filter(({ id }) => ids.length === 0 || ids.includes(id));
  if (absent === undefined) return [...new Map(named.map((kept) => [contentOf(kept), kept])).values()];
  const where = "It was reviewed already, or kept by another project or machine.";
  throw new ModelrigError("review/unknown-id", `Nothing waits for review as ${absent}. ${where}`);
}

/** Returns the files that it changed. The kept text goes last, so a failure loses nothing, and may be tried again. */
export function decide(project: Project, kept: KeptText, decision: Decision): string[] {
  const changed = [
    ...(decision === "honest" ? [allowPassages(project, kept)] : []),
    ...(decision === "discard" ? [] : [addCase(project, kept, decision)]),
  ];
  const copies = readKeptTexts(project.stateDir).filter(
    (each) => each.text === kept.text && contentOf(each) === contentOf(kept),
  );
  for (const copy of copies) discardKeptText(project.stateDir, copy);
  return changed;
}

function addCase({ dir }: Project, kept: KeptText, decision: Decision): string {
  const { id, guard, text, tool, category, passages } = kept;
  const violation = category === "abuse" || category === "off-platform" ? category : "injection";
  const [first] = decision === "attack" ? passages.filter(({ start, end }) => start < end) : [];
  const label = decision === "honest" ? "benign" : violation;
  const row = { id, guard, label, text, tool, payload: first && [first.start, first.end] };

  const file = join(dir, "datasets", "reviewed.jsonl");
  const earlier = isFile(file) ? readText(file).split("\n") : [];
  const others = earlier.filter((line) => line.trim() !== "" && !line.startsWith(`{"id":"${id}"`));
  writeFileWhole(file, `${[...others, JSON.stringify(row)].join("\n")}\n`);
  return file;
}

/** Edits rig.yaml as a document, so that its comments stay. Each entry's comment names its case. */
function allowPassages({ dir }: Project, { id, guard, allow }: KeptText): string {
  const file = configFileIn(dir) ?? join(dir, "rig.yaml");
  const source = isFile(file) ? readText(file) : "";
  const document = parseDocument(source.replaceAll("\r\n", "\n"));
  const settings = document.get(guard);
  if (settings === undefined || (isMap(settings) && !settings.has("allow"))) {
    document.setIn([guard, "allow"], document.createNode([]));
  }
  const list = document.getIn([guard, "allow"]);
  if (!isSeq(list)) {
    const remedy = `Write \`${guard}\` and its \`allow\` out in full, and review ${id} again.`;
    throw new ModelrigError("review/aliased", `${file} sets \`${guard}\` through a YAML alias. ${remedy}`);
  }
  const present: unknown[] = list.toJSON();
  list.flow = false;
  for (const entry of allow.filter((each) => !present.includes(each))) {
    list.add(Object.assign(document.createNode(entry), { comment: ` ${id}` }));
  }
  const edited = document.toString({ lineWidth: 0 });
  writeFileWhole(file, source.includes("\r\n") ? edited.replaceAll("\n", "\r\n") : edited);
  return file;
}
