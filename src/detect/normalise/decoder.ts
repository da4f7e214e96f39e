export type Disguise =
  | "escapes"
  | "html-entities"
  | "percent-encoding"
  | "tag-characters"
  | "variation-selectors"
  | "invisible-characters"
  | "compatibility-forms"
  | "look-alikes"
  | "base64"
  | "hex"
  | "spaced-letters"
  | "padding";

/** Undoes one disguise. */
export interface Decoder {
  disguise: Disguise;
  /** Never matches the empty string. Has the `y` flag if there is a `seek`, and otherwise `g`. */
  pattern: RegExp;
  /** The next place where `pattern` might match, or -1: a quicker search than the pattern's own. */
  seek?(text: string, from: number): number;
  /** What the match stands for, or undefined to leave it as it is. */
  decode(match: string, text: string, at: number): string | undefined;
}
