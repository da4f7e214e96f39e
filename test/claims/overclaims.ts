/** The only ways to name compliance or de-identification: to disclaim it. */
const DISCLAIMER =
  /\b(?:not|no|never|nor|neither|isn't|doesn't|don't|cannot|can't)(?: (?:a|an|any|the|make|makes|claim|claims|of|or|about|to|HIPAA|Safe Harbor|compliance|compliant|legal))* (?:complian\w+|de-?identif\w+|de-id\b|anonymi[sz]\w+|certif\w+|guarantee\w*)/gi;
const PRIVATE = "(?:PHI|PII|identifiers?|personal (?:data|information)|patient data|health (?:data|information))";
const LAW = "(?:HIPAA|Safe[- ]Harbor|GDPR)";

const BANNED = {
  compliance: `${LAW}[- ](?:compliant|compliance|certified|ready|approved|safe|grade)|(?:compliant|complies|comply|compliance) with (?:the )?${LAW}|(?:meets?|satisf(?:y|ies)|ensures?|guarantees?) (?:the )?${LAW}`,
  "de-identification": String.raw`\bde-?identif(?:y|ies|ied|ication)\b|\bde-id\b|\banonymi[sz](?:es?|ed|ation)\b`,
  absolute: String.raw`(?<!\bno \w+ )\b(?:erases?|eliminates?|scrubs? away) (?:\w+ )?${PRIVATE}|\b(?:removes?|masks?|redacts?|scrubs?|strips?) (?:all|every|any) (?:of )?(?:the |your )?${PRIVATE}|${PRIVATE}[- ]proof|\bPHI-free|\bmakes? (?:\w+ ){0,2}(?:${PRIVATE}|it) safe|\b(?:zero|no) ${PRIVATE} (?:\w+ )?(?:leaves?|leaks?|remains?)|${PRIVATE} (?:can )?never (?:leaves?|leaks?)|\bscrub\w* (?:\w+ )?to nothing`,
  "detects-all": String.raw`\b(?:detects?|finds?|catch(?:es)?|covers?) (?:all|every|any|100% of) (?:(?:of|the|18|Safe Harbor|HIPAA) )*${PRIVATE}`,
};

const figureFor = (word: string) =>
  new RegExp(String.raw`\b${word}\b(?:[^.]|\.\d){0,80}%|%(?:[^.]|\.\d){0,40}\b${word}\b`, "i");
const RECALL_TABLE = /^\s*\|.*\brecall\b[\s\S]*\d ?%/im;
const SOURCE = /\bmeasured on\b|\bsynthetic PHI\b|\bASQ-PHI\b/i;

/** Each rule that the text breaks, with the words that break it. */
export function overclaims(text: string): string[] {
  const claims = text.replace(/[*_`]/g, "").replace(/\s+/g, " ").replace(DISCLAIMER, "");
  const banned = Object.entries(BANNED).flatMap(([rule, pattern]) =>
    [...claims.matchAll(new RegExp(pattern, "gi"))].map(([words]) => `${rule}: ${words}`),
  );
  // On other pages "coverage" is that of an interval, or of tests.
  const figure = figureFor(/\b(?:PHI|PII)\b/.test(text) ? "(?:recall|coverage)" : "recall");
  // A figure's source stands in its own paragraph; a table's may stand in the paragraph before it.
  const unsourced = text.split(/\n\s*\n/).flatMap((paragraph, index, all) => {
    const isTable = RECALL_TABLE.test(paragraph);
    const hasFigure = isTable || figure.test(paragraph);
    const context = `${isTable ? (all[index - 1] ?? "") : ""} ${paragraph}`.replace(/\s+/g, " ");
    return hasFigure && !SOURCE.test(context) ? `unsourced figure: ${paragraph.slice(0, 80)}` : [];
  });
  return [...banned, ...unsourced];
}
