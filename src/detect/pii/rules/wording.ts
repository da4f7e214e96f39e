// Identifiers that the words around them give away, which must not depend on the tagger's guess.
import { CONFIDENCE, type Hit, type PiiClass } from "../classes.js";
import { DIGIT_WORD, SPOKEN_DATE } from "./dates.js";

const STREET =
  /(?<![\w./:-])\d{1,6}[A-Z]? (?:(?:[A-Z][a-z]{0,20}\.?|\d{1,3}(?:st|nd|rd|th)) ){1,4}(?:Street|Avenue|Ave|Road|Rd|Lane|Ln|Boulevard|Blvd|Terrace|Parkway|Pkwy|Crescent)\b(?:\.?,? (?:Apt|Unit|Suite|Ste|#)\.? ?[\dA-Z-]{1,6}\b)?|\bP\.? ?O\.? Box \d{1,6}/g;

const TITLED =
  /\b(?:(?:Mr|Mrs|Mx|Prof)\.?|(?:Ms|(?<![a-z] [A-Z][a-z]{1,20} |\d [A-Z][a-z]{1,20} )Dr)\.) (?:\p{Lu}['’])?\p{Lu}\p{Ll}{1,30}(?!\p{L}| ?:)/gu;

const SPOKEN_NUMBER = new RegExp(String.raw`\b(?:${DIGIT_WORD})(?:[,-]? ?(?:oh|${DIGIT_WORD})){6,18}\b`, "gi");

const SPOKEN_EMAIL =
  /\b(?:\w{1,40} (?:dot|underscore|dash) ){0,4}\w{1,40} at (?:\w{1,40} dot ){1,3}(?:com|org|net|edu|gov|uk|ca)\b/gi;

/** An extension or a pager, and a phone number as a scan spaces or misreads it. */
const PHONE =
  /\b(?<=\b(?:ext|extension|pgr|pager|bleep)\b[.:# ]{1,3})(?:\d{4,6}|(?<=ext\. ?)\d{3})\b(?![-.]\d)|\b(?<= )x\d{4,5}\b(?<!00)|(?:\( ?\d{3} ?\) ?|\b\d[\dO]{2} ?- ?)\d[\dO]{2} ?- ?[\dO]{4}\b(?<=(?:O\d{0,3}|O\d?\d?-.{3,9}|\( \d.{9,16}|\) ?\d{3} - .{4}))/gi;

const SPACED_SSN = /\b\d{3} - \d\d - \d{4}\b/g;

const RULES: readonly [PiiClass, RegExp][] = [
  ["name", TITLED],
  ["address", STREET],
  ["email", SPOKEN_EMAIL],
  ["date", SPOKEN_DATE],
  ["phone", SPOKEN_NUMBER],
  ["phone", PHONE],
  ["ssn", SPACED_SSN],
];

export function findPlainWording(text: string): Hit[] {
  return RULES.flatMap(([name, pattern]) =>
    [...text.matchAll(pattern)].map(({ 0: value, index }) => ({
      name,
      start: index,
      end: index + value.length,
      confidence: CONFIDENCE.shape,
    })),
  );
}
