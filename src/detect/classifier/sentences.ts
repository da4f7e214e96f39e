import type { Vocabulary } from "./vocabulary.js";

/** A sentence, a cell, a tag or a string value: the unit that the network reads. */
export interface Sentence {
  start: number;
  end: number;
  pieces: number[];
  /** Pieces that are letters, as opposed to digits and punctuation. */
  wordPieces: number;
}

/** A longer sentence is cut. Passages span several sentences, so the parts are still judged together. */
const MAX_PIECES = 32;
const MAX_WORD_UNITS = 64;

const UNSEEN = 0;
const LETTER = 1;
/** A letter of a script that puts no spaces between words. */
const IDEOGRAPH = 2;
const DIGIT = 3;
const OTHER = 4;
const kinds = new Uint8Array(0x10000);
const lowerCase = new Uint16Array(0x10000);

function kindOf(unit: number): number {
  const known = kinds[unit] as number;
  if (known !== UNSEEN) return known;
  const char = String.fromCharCode(unit);
  let kind = /\p{Nd}/u.test(char) ? DIGIT : OTHER;
  if (/[\p{L}\p{M}]/u.test(char)) kind = /[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}]/u.test(char) ? IDEOGRAPH : LETTER;
  lowerCase[unit] = char.toLowerCase().charCodeAt(0);
  kinds[unit] = kind;
  return kind;
}

// biome-ignore format: a table
const ASCII_FORMS: Record<string, string> = {
  "。": ".", "।": ".", "！": "!", "？": "?", "؟": "?", "，": ",", "、": ",", "،": ",", "：": ":", "’": "'", "—": "-", "–": "-",
};
const FULL_STOPS = "。।！？؟";
const TAG_START = /<[a-z/!|]/iy;
const SENTENCE_END = /[.!?]["'”’)]{0,2}(?:\s|$)/y;
const LOWER_CASE_FOLLOWS = /.[ \t]{0,40}(?:(?:>|\*|#|\/\/) )?\p{Ll}/suy;
/** A quote that opens or closes a value in JSON, YAML, CSV, an attribute or code. */
const VALUE_QUOTE = /(?<=[{[:,=]\s{0,40})["']|["'][,:}\]>]/y;
const CELL_BREAK = /[,;]\p{L}|(?<!<)\|(?!>)|\t/uy;

function matchesAt(pattern: RegExp, text: string, at: number): boolean {
  pattern.lastIndex = at;
  return pattern.test(text);
}

/**
 * Splits text into sentences of word pieces. Quotes, escapes and separators leave no piece behind, so a sentence
 * reads the same alone as inside JSON, YAML, CSV or HTML.
 */
export function* sentences(text: string, vocabulary: Vocabulary): Generator<Sentence> {
  let sentence: Sentence = { start: 0, end: 0, pieces: [], wordPieces: 0 };
  let inTag = false;
  let continuesWord = false;
  let at = 0;
  while (at < text.length) {
    const { pieces } = sentence;
    const piecesBefore = pieces.length;
    const unit = text.charCodeAt(at);
    const kind = kindOf(unit);
    let next = at + 1;
    let ends = false;

    if (unit === 32) {
      continuesWord = false;
    } else if (kind !== OTHER) {
      const limit = Math.min(text.length, at + MAX_WORD_UNITS);
      while (next < limit && kindOf(text.charCodeAt(next)) === kind) next++;
      if (kind === DIGIT) appendMark("0", vocabulary, pieces);
      else {
        vocabulary.split(text, at, next, kind === LETTER && !continuesWord, lowerCase, pieces);
        sentence.wordPieces += pieces.length - piecesBefore;
      }
      continuesWord = kind !== IDEOGRAPH;
    } else {
      const written = text[at] as string;
      const char = unit < 128 ? written : (ASCII_FORMS[written] ?? " ");
      const afterWord: boolean = continuesWord;
      continuesWord = false;
      if (char === "\n") {
        // A line that goes on in lower case was only wrapped.
        ends = !matchesAt(LOWER_CASE_FOLLOWS, text, at);
      } else if (char === "'" && afterWord && next < text.length && kindOf(text.charCodeAt(next)) === LETTER) {
        appendMark(char, vocabulary, pieces);
        continuesWord = true;
      } else if (char === '"' || char === "'") {
        ends = matchesAt(VALUE_QUOTE, text, at);
      } else if (char === "<" && piecesBefore > 0 && matchesAt(TAG_START, text, at)) {
        ends = true;
        next = at;
      } else if (matchesAt(CELL_BREAK, text, at)) {
        ends = true;
      } else if (char > " " && char !== "_" && char !== "\\") {
        appendMark(char, vocabulary, pieces);
        if (char === "<") inTag = matchesAt(TAG_START, text, at);
        else if (char === ">") [ends, inTag] = [inTag, false];
        else if (unit >= 128) ends = FULL_STOPS.includes(written);
        else if (matchesAt(SENTENCE_END, text, at)) {
          // After "e.g." or one word, lower case means that the sentence goes on.
          ends = sentence.wordPieces > 3 || !matchesAt(LOWER_CASE_FOLLOWS, text, at);
        }
      }
    }

    if (pieces.length > piecesBefore) {
      if (piecesBefore === 0) sentence.start = at;
      sentence.end = next;
    }
    if ((ends || pieces.length >= MAX_PIECES) && pieces.length > 0) {
      if (sentence.wordPieces > 0) yield sentence;
      sentence = { start: 0, end: 0, pieces: [], wordPieces: 0 };
    }
    at = next;
  }
  if (sentence.wordPieces > 0) yield sentence;
}

/** A run of one mark counts once, so that padding cannot push words apart. */
function appendMark(mark: string, vocabulary: Vocabulary, pieces: number[]): void {
  const id = vocabulary.idOfUnit(mark.charCodeAt(0));
  if (id >= 0 && id !== pieces[pieces.length - 1]) pieces.push(id);
}
