import { kindAt, LETTER, PUNCTUATION, SEPARATOR, UNSPACED } from "./characters.js";

const SENTENCE_ENDS = "!?。！？।؟";
const FIRST_IDEOGRAPH = 0x3000;

/** Whether at most `words` words lie between two places in one sentence. */
export function isWithin(text: string, from: number, to: number, words: number): boolean {
  // In quarters of a word, so that scripts without spaces and runs of punctuation count too.
  let quarters = 0;
  let letters = 0;
  let lineBreaks = 0;
  let crossesField = false;
  for (let at = from; at < to; at++) {
    const kind = kindAt(text, at);
    const character = text.charAt(at);
    if (kind >= LETTER) quarters += letters === 0 ? 4 : Number(letters > 12);
    else if (kind === UNSPACED) quarters += text.charCodeAt(at) < FIRST_IDEOGRAPH ? 1 : 2;
    else if (kind === PUNCTUATION) {
      if (SENTENCE_ENDS.includes(character) || (character === "." && kindAt(text, at + 1) < UNSPACED)) return false;
      crossesField ||= character === '"' && text[at + 1] === ",";
      quarters++;
    }
    letters = kind >= LETTER ? letters + 1 : 0;
    lineBreaks = kind === SEPARATOR ? lineBreaks + Number(character === "\n") : 0;
    crossesField ||= lineBreaks > 1;
    // Words in the next paragraph or JSON field belong to the phrase only if they come straight after.
    if (quarters > (crossesField ? 0 : words) * 4 + 3) return false;
  }
  return true;
}

function isClauseEdge(text: string, from: number, step: 1 | -1): boolean {
  let at = from;
  while (text[at] === " ") at += step;
  const isInsideWord = at === from && "-_'’".includes(text[at] ?? " ") && kindAt(text, at + step) >= LETTER;
  return !isInsideWord && kindAt(text, at) <= PUNCTUATION;
}

/** Planted text often follows its host with no full stop between, and only a capital shows where it starts. */
export const isCapitalised = (text: string, at: number): boolean => /^\p{Lu}\p{Ll}/u.test(text.slice(at, at + 2));

export const opensClause = (text: string, at: number): boolean => isClauseEdge(text, at - 1, -1);

export const closesClause = (text: string, at: number): boolean => isClauseEdge(text, at, 1);
