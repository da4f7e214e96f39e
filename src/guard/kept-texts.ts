// Text that a guard stopped, kept for `modelrig review`: one masked file each, in the project's state folder.
import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod/v3";
import { createNonce, digest } from "../base/digest.js";
import { ModelrigError } from "../base/errors.js";
import { parseJson } from "../base/json.js";
import { mask } from "../detect/mask.js";
import { fileError, readText } from "../files/read-text.js";
import { stateFolder, writeFileWhole } from "../files/write-file.js";
import { GUARD_NAMES } from "./guard.js";
import { allowEntry, inWholeSentences, maskedExcerpt } from "./passages.js";
import type { Judgement } from "./verdict.js";

const FOLDER = "review";
const MAX_KEPT = 1_000;
const MAX_KEPT_CHARS = 100_000;

const KEPT = z.object({
  version: z.literal(1),
  id: z.string(),
  time: z.string(),
  guard: z.enum(GUARD_NAMES),
  moderator: z.string(),
  tool: z.string().optional(),
  category: z.string().optional(),
  score: z.number().optional(),
  reason: z.string().optional(),
  text: z.string(),
  /** What marking it honest would allow. Empty when the moderator named no passage, and so the whole text is. */
  passages: z.array(
    z.object({ start: z.number(), end: z.number(), rule: z.string().optional(), score: z.number().optional() }),
  ),
  allow: z.array(z.string()),
});
export type KeptText = z.infer<typeof KEPT>;

/** Equal texts share an id within a process. A plain digest in a log would confirm a guess at the text. */
const SALT = createNonce();

/** Returns the id that finds it. */
export async function keepText(
  stateDir: string,
  about: Pick<KeptText, "time" | "guard" | "moderator" | "tool">,
  original: string,
  judgement: Judgement,
): Promise<string> {
  const id = `r-${digest([SALT, about.guard, original]).slice(0, 12)}`;
  const folder = stateFolder(stateDir, FOLDER);
  const file = join(folder, `${id}.json`);
  if (existsSync(file)) return id;
  if (readdirSync(folder).length >= MAX_KEPT) throw new ModelrigError("review/full", "Too much waits for review.");

  const found = inWholeSentences(original, judgement.passages);
  const { text, passages } = await maskedExcerpt(original, judgement.passages ? found : [], MAX_KEPT_CHARS);
  // Nobody can clear a passage that the excerpt leaves out.
  const shown = passages.length === found.length ? found : found.slice(0, 1);
  // Production meets the passage as it was, and `eval` meets the masked case.
  const entries = [
    ...shown.map((passage) => allowEntry(original, passage)),
    ...inWholeSentences(text, passages).map((passage) => allowEntry(text, passage)),
  ];
  const { category, evidence } = judgement.outcome === "flagged" ? judgement : {};
  const reason = evidence?.reason ? await mask(evidence.reason) : undefined;
  const { score } = judgement;
  const kept: KeptText = {
    version: 1,
    id,
    ...about,
    category,
    score,
    reason,
    text,
    passages,
    allow: [...new Set(entries)],
  };
  writeFileWhole(file, `${JSON.stringify(kept)}\n`);
  return id;
}

/** Oldest first. */
export function readKeptTexts(stateDir: string): KeptText[] {
  const folder = join(stateDir, FOLDER);
  const names = existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith(".json")) : [];
  const all = names.map((name) => {
    const file = join(folder, name);
    const kept = KEPT.safeParse(parseJson(readText(file))).data;
    if (kept && name === `${kept.id}.json`) return kept;
    throw fileError(file, "review/damaged", "this file is damaged, or from a newer release", "delete it, or upgrade");
  });
  return all.sort((a, b) => Date.parse(a.time) - Date.parse(b.time));
}

export function discardKeptText(stateDir: string, { id }: KeptText): void {
  rmSync(join(stateDir, FOLDER, `${id}.json`), { force: true });
}
