import type { Source, Tier } from "../core/provenance.js";

/** A piece of text stamped with where it came from. A template's text is one only when the policy tightens it. */
export interface Segment {
  source: Source;
  /** What screening holds it to. */
  tier: Exclude<Tier, "trusted">;
  /** `system` is for semi text, and for the search results of a `legacy` route. */
  slot: "system" | "block";
  /** A variable's name, which comes from the route. */
  name?: string;
  url?: string;
  title?: string;
  content: string;
  /** Screening replaced it with a placeholder. */
  withheld?: true;
}

/** The fields of a segment that an outsider may have written. */
export const TEXT_FIELDS = ["url", "title", "content"] as const;

/** A template as it will be filled: its own text, and the variables between. */
export type Layout = readonly (string | Segment)[];
