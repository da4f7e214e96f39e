/** Text as a reader sees it, and the way back to the text as given. */
export interface DecodedText {
  text: string;
  /** The original offsets of a passage. They never fall inside an escape. */
  locate(start: number, end: number): { start: number; end: number };
}

// A run of backslashes is one escape, so that JSON nested in JSON, to any depth, is read in one pass.
const ESCAPE = /\\+(?:u[\da-fA-F]{4}|["/nrtbf])?/g;
const CONTROLS: Record<string, string> = { n: "\n", r: "\r", t: "\t", b: "\b", f: "\f" };

const INVISIBLE = /[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]|\udb40[\udc00-\udc7f]/;
const SPACE = /[\u00a0\u2000-\u200a\u202f\u3000]|&nbsp;/;
const HYPHEN = /[\u2010-\u2013\u2212\ufe63]/;
const AT_SIGN = /%40|&#64;/;
const ARABIC_DIGIT = /[\u0660-\u0669\u06f0-\u06f9]/;
const FULL_WIDTH = /[\uff03\uff08\uff09\uff0b\uff0d-\uff1a\uff20-\uff3a\uff41-\uff5a]/;
const VARIANT = new RegExp(
  [INVISIBLE, SPACE, HYPHEN, AT_SIGN, ARABIC_DIGIT, FULL_WIDTH].map(({ source }) => source).join("|"),
  "g",
);

// One class is much quicker to rule out than the alternatives above.
const MAY_HOLD_VARIANT = /[%&\u00a0\u00ad\u0660-\uffff]/;

/** Reads JSON's escapes, wherever they stand: `\n536-22-8145` must not look like the word `n536`. */
export function unescaped(text: string): DecodedText {
  return text.includes("\\") ? rewrite(text, ESCAPE, readEscape) : { text, locate: unmoved };
}

/** Also drops invisible characters, and turns look-alike hyphens, spaces and digits into ASCII. */
export function decoded(text: string): DecodedText {
  const outer = unescaped(text);
  if (!MAY_HOLD_VARIANT.test(outer.text)) return outer;
  const inner = rewrite(outer.text, VARIANT, plainForm);
  if (outer.locate === unmoved) return inner;
  return {
    text: inner.text,
    locate(start, end) {
      const place = inner.locate(start, end);
      return outer.locate(place.start, place.end);
    },
  };
}

function readEscape(sequence: string): string {
  if (sequence.at(-5) === "u") return String.fromCharCode(Number.parseInt(sequence.slice(-4), 16));
  const last = sequence.slice(-1);
  return CONTROLS[last] ?? last;
}

function plainForm(variant: string): string {
  if (SPACE.test(variant)) return " ";
  if (HYPHEN.test(variant)) return "-";
  if (AT_SIGN.test(variant)) return "@";
  if (ARABIC_DIGIT.test(variant)) return String(variant.charCodeAt(0) & 0xf);
  return INVISIBLE.test(variant) ? "" : variant.normalize("NFKC");
}

function unmoved(start: number, end: number) {
  return { start, end };
}

/** `replace` gives one character or none. */
function rewrite(original: string, pattern: RegExp, replace: (match: string) => string): DecodedText {
  // From `offsets[i]` of the new text on, the original lies `shifts[i]` further.
  const offsets: number[] = [];
  const shifts: number[] = [];
  // A passage that ends where characters were dropped ends before them.
  const shiftBeforeDrop = new Map<number, number>();
  let shift = 0;
  const text = original.replace(pattern, (match: string, index: number) => {
    const replacement = replace(match);
    if (replacement.length === match.length) return replacement;
    if (replacement === "" && !shiftBeforeDrop.has(index - shift)) shiftBeforeDrop.set(index - shift, shift);
    shift += match.length - replacement.length;
    offsets.push(index + match.length - shift);
    shifts.push(shift);
    return replacement;
  });
  if (shift === 0) return { text, locate: unmoved };

  const shiftAt = (offset: number) => {
    let low = 0;
    for (let high = offsets.length; low < high; ) {
      const middle = (low + high) >>> 1;
      if ((offsets[middle] ?? 0) <= offset) low = middle + 1;
      else high = middle;
    }
    return shifts[low - 1] ?? 0;
  };
  return {
    text,
    locate: (start, end) => ({ start: start + shiftAt(start), end: end + (shiftBeforeDrop.get(end) ?? shiftAt(end)) }),
  };
}
