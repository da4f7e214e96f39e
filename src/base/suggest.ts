import { distance } from "fastest-levenshtein";

const MAX_LISTED = 24;

/** The known word that `word` most likely misspells. */
export function suggest(word: string, known: readonly string[]): string | undefined {
  const typed = word.toLowerCase();
  let allowedEdits = word.length < 4 ? 1 : Math.max(2, Math.floor(word.length / 3));
  let best: string | undefined;
  for (const candidate of known) {
    if (Math.abs(candidate.length - word.length) > allowedEdits) continue;
    const edits = distance(typed, candidate.toLowerCase());
    if (edits > allowedEdits) continue;
    best = candidate;
    allowedEdits = edits - 1;
  }
  return best;
}

/** The remedy for an unknown word: the likely spelling, or else the choices. */
export function didYouMean(word: string, known: readonly string[]): string {
  const completions = word.length < 3 ? [] : known.filter((each) => each.startsWith(word));
  const likely = completions.length === 1 ? completions[0] : suggest(word, known);
  if (likely) return `did you mean \`${likely}\`?`;
  if (known.length === 0) return "remove it";
  const rest = known.length > MAX_LISTED ? ` and ${known.length - MAX_LISTED} more` : "";
  return `use one of: ${known.slice(0, MAX_LISTED).join(", ")}${rest}`;
}
