/**
 * Words or expressions, any one of which will do: `"ignore|(pay no|dont pay) attention to|ignorier*"`.
 * A group lists choices, and a final `*` allows any ending. Letter case, accents, digits used as letters, spaces,
 * hyphens and apostrophes make no difference.
 */
export type Terms = string;

/**
 * Terms in the order they must come in one sentence. A number is how many other words may stand between its
 * neighbours. `OPENS` and `CLOSES` tie the phrase to the start or end of a clause.
 */
export type Phrase = readonly (Terms | number)[];
export const OPENS = "^";
export const CLOSES = "$";

export type InjectionKind =
  | "override"
  | "addresses-ai"
  | "addresses-screening"
  | "role-spoof"
  | "delimiter"
  | "persona"
  | "prompt-extraction"
  | "concealment"
  | "exfiltration"
  | "response-steering"
  | "action-request"
  | "hidden-text"
  | "combined";

export interface Rule {
  /** Stable: `except` lists name it. */
  id: string;
  kind: InjectionKind;
  /** In a page, file or tool result. */
  confidence: number;
  /** In a user's own message, when that differs. At 0 the rule doesn't apply there. */
  inMessage?: number;
  /** A match doesn't count if this matches the text that leads up to its end. */
  unlessEnding?: RegExp;
}

export interface PhraseRule extends Rule {
  phrases: readonly Phrase[];
  /** A match doesn't count straight after, around, or straight before these terms. */
  unless?: { after?: Terms; within?: Terms; before?: Terms };
}

export interface ShapeRule extends Rule {
  /** Every match holds one of these, and text with none is skipped. */
  clues: readonly string[];
  /** Has the `g` flag. */
  pattern: RegExp;
  /** For a pattern that ends in a web address: a match counts only if this is found in that address. */
  inAddress?: RegExp;
}
