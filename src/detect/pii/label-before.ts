import { LABELS, type LabelKind } from "./rules/labels.js";

export interface Label {
  kind: LabelKind;
  /** False for an everyday word, which only a long code makes a label. */
  certain: boolean;
  onEarlierLine: boolean;
}

// What stands between words, and between a label and its value, in prose, JSON, YAML, XML, Markdown and query strings.
const JOINT = String.raw`[\s_.:=#№"'’*\x60|/(){[>—-]`;
const JOINTS = `(?<!${JOINT})${JOINT}{0,60}`;
const NUMBER_WORD = "(?:number|num|nbr|no|nr|id|identifier|identification|code)s?|ending";
const FILLER = [
  NUMBER_WORD,
  "</?[a-z]{1,6}",
  "is|was|are|of|on|in|at|to|us|me|him|her|file|listed|as|reads|line|home|work|last four",
  "(?:for|of)(?: [a-z.'’]{1,20}){1,3} (?:is|was)", // the MRN for Mira Holt is
  String.raw`(?:,\s{0,60}")?value`, // {"name": "mrn", "value": …}
  String.raw`(?<=[a-z_])\d(?=")`, // "phone2":
].join("|");
const SAYS_NUMBER = new RegExp(`[#№]|(?<![a-z])s?(?:${NUMBER_WORD})(?![a-z])`, "i");
const ENDS_SENTENCE = /^s?[.,]\s|\n\s*\n/;

// Names come first, so that "license plate" is read before "plate".
const ENTRIES = (["names", "nouns", "owners"] as const).flatMap((role) =>
  LABELS.flatMap(({ kind, [role]: list }) => (list ? { kind, role, list: list.replaceAll(" ", "[ _.-]{0,2}") } : [])),
);
const ANY_LABEL = ENTRIES.map(({ list }) => `(${list})`).join("|");

// Matched backwards from a value, so text with no numbers in it costs nothing.
const LABELLED = new RegExp(`(?<=(?:${ANY_LABEL})(s?(?:${JOINTS}(?:${FILLER})){0,4}?(?:${JOINTS}|, )))`, "iy");
const WORD_START = /(?<![A-Za-z])|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/y;

/** The label that announces a value starting at `index`. */
export function labelBefore(text: string, index: number): Label | undefined {
  LABELLED.lastIndex = index;
  const match = LABELLED.exec(text);
  if (!match) return undefined;
  const group = match.findIndex((words, at) => at > 0 && words !== undefined);
  const entry = ENTRIES[group - 1];
  const between = match[ENTRIES.length + 1] ?? "";
  WORD_START.lastIndex = index - between.length - (match[group]?.length ?? 0);
  if (!entry || !WORD_START.test(text)) return undefined;
  const certain = entry.role === "names" || SAYS_NUMBER.test(between);
  if (!certain && (entry.role === "owners" || ENDS_SENTENCE.test(between))) return undefined;
  return { kind: entry.kind, certain, onEarlierLine: between.includes("\n") };
}
