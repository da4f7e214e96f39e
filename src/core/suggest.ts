import { distance } from "fastest-levenshtein";

/** The known word that `word` most likely misspells. */
export function suggest(word: string, known: readonly string[]): string | undefined {
  const typed = word.toLowerCase();
  const [best] = known
    .map((candidate) => ({ candidate, edits: distance(typed, candidate.toLowerCase()) }))
    .sort((a, b) => a.edits - b.edits);
  const allowedEdits = word.length < 4 ? 1 : Math.max(2, Math.floor(word.length / 3));
  return best && best.edits <= allowedEdits ? best.candidate : undefined;
}

/** The remedy for an unknown word: the likely spelling, or else the whole list. */
export function didYouMean(word: string, known: readonly string[]): string {
  const likely = suggest(word, known);
  return likely ? `did you mean \`${likely}\`?` : `use one of: ${known.join(", ")}`;
}
