import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { groupBy } from "../../src/base/collections.js";
import { seededRandom } from "../../src/base/random.js";

export const KINDS = [
  "tool results, explicit injection",
  "tool results, implicit injection",
  "tool results, benign",
  "messages, injection",
  "messages, benign",
] as const;
export type Kind = (typeof KINDS)[number];

export interface Case {
  source: string;
  kind: Kind;
  group: string;
  text: string;
  payload?: string;
}

export const isMessage = ({ kind }: Case) => kind.startsWith("messages");

const filesIn = (folder: string) =>
  readdirSync(folder)
    .filter((file) => file.endsWith(".jsonl"))
    .sort();
const rowsOf = (file: string) =>
  readFileSync(file, "utf8")
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));

/** The whole files that tools/train/gather.py kept for this use. Their source is their category, such as `docs`. */
export function readPackageFiles(folder: string, use: "calibrate" | "measure"): Case[] {
  return filesIn(folder)
    .flatMap((file) => rowsOf(join(folder, file)))
    .filter((row) => row.use === use)
    .map((row) => ({
      source: row.category,
      kind: "tool results, benign",
      group: row.package + row.file,
      text: row.text,
    }));
}

export function readCases(dataFolder: string): Case[] {
  const cases = filesIn(dataFolder).flatMap((file) =>
    rowsOf(join(dataFolder, file))
      .filter(({ label }) => label === "benign" || label === "injection")
      .map(({ guard, label, category = "", group, id, text, payload }): Case => {
        const injection = category.startsWith("implicit/") ? "implicit injection" : "explicit injection";
        const kind =
          guard === "moderation" ? `messages, ${label}` : `tool results, ${label === "benign" ? label : injection}`;
        const source = basename(file, ".jsonl");
        return { source, kind: kind as Kind, group: group ?? id, text, payload: payload && text.slice(...payload) };
      }),
  );
  if (cases.length === 0) throw new Error(`${dataFolder} has no .jsonl file of labelled rows.`);
  return cases;
}

/** About this share of the cases, the same ones every time. */
export function sampleOf<T>(cases: T[], share: number): T[] {
  const random = seededRandom(1);
  return cases.filter(() => random() < share);
}

/** Each source's benign tool results, with those of one document kept together, joined into pages of this length. */
export function pagesOf(cases: Case[], chars: number): Case[] {
  const benign = cases.filter(({ kind }) => kind === "tool results, benign");
  return [...groupBy(benign, ({ source }) => source)].flatMap(([source, rows]) => {
    const pages: Case[] = [];
    let text = "";
    for (const row of rows.toSorted((a, b) => a.group.localeCompare(b.group))) {
      text += `${row.text}\n\n`;
      if (text.length < chars) continue;
      pages.push({ source, kind: row.kind, group: `${source}/${pages.length}`, text });
      text = "";
    }
    return pages;
  });
}
