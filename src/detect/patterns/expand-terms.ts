import type { Terms } from "./rule.js";

/** `"a (b|c)|d"` gives `a b`, `a c` and `d`. Groups don't nest. */
export function expandTerms(terms: Terms): string[] {
  const expanded: string[] = [];
  let partial = [""];
  for (const [piece] of terms.matchAll(/\([^()]*\)|\||[^(|]+/g)) {
    if (piece === "|") {
      expanded.push(...partial);
      partial = [""];
      continue;
    }
    const choices = piece.startsWith("(") ? piece.slice(1, -1).split("|") : [piece];
    const longer: string[] = [];
    for (const head of partial) for (const choice of choices) longer.push(head + choice);
    partial = longer;
  }
  return [...expanded, ...partial];
}
