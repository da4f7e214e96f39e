import { digest } from "../core/digest.js";
import { isRecord } from "../core/json.js";

/** Digests of harmless paragraphs, in widely used tools' descriptions, that read like an override. */
const KNOWN: ReadonlySet<string> = new Set([
  // The reference fetch server tells the model that it may now use the internet.
  "865dda37c4c622d183b4e01dc38eb380",
]);

/** An entry of a listing as it is judged. A paragraph is skipped only if it matches to the letter. */
export function withoutKnownParagraphs(entry: unknown, known = KNOWN): unknown {
  if (!isRecord(entry) || typeof entry.description !== "string") return entry;
  const paragraphs = entry.description.split("\n\n").filter((paragraph) => !known.has(digest(paragraph)));
  return { ...entry, description: paragraphs.join("\n\n") };
}
