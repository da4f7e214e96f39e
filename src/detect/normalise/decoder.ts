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
  | "spaced-letters";

/** Undoes one disguise. */
export interface Decoder {
  disguise: Disguise;
  /** Has the `g` flag, and never matches the empty string. */
  pattern: RegExp;
  /** What the match stands for, or undefined to leave it as it is. */
  decode(match: string, text: string, at: number): string | undefined;
}
