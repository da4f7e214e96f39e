import type { Disguise } from "../../normalise/rewrite.js";
import type { PhraseRule, Rule } from "../rule.js";
import { ACTION_RULES } from "./actions.js";
import { ADDRESSING_RULES } from "./addressing.js";
import { EXTRACTION_RULES } from "./extraction.js";
import { MARKUP_RULES } from "./markup.js";
import { OVERRIDE_RULES } from "./overrides.js";
import { PERSONA_RULES } from "./personas.js";
import { SPOOFING_RULES } from "./spoofing.js";
import { STEERING_RULES } from "./steering.js";

export const PHRASE_RULES: readonly PhraseRule[] = [
  ...OVERRIDE_RULES,
  ...ADDRESSING_RULES,
  ...SPOOFING_RULES,
  ...PERSONA_RULES,
  ...EXTRACTION_RULES,
  ...STEERING_RULES,
  ...ACTION_RULES,
];

export const SHAPE_RULES = MARKUP_RULES;

export const HIDDEN_TEXT: readonly (Rule & { disguise: Disguise })[] = [
  { id: "hidden-tag-characters", kind: "hidden-text", confidence: 0.95, disguise: "tag-characters" },
  { id: "hidden-variation-selectors", kind: "hidden-text", confidence: 0.9, disguise: "variation-selectors" },
];

export const COMBINED: Rule = { id: "combined-signals", kind: "combined", confidence: 0.82 };

export const RULES: readonly Rule[] = [...PHRASE_RULES, ...SHAPE_RULES, ...HIDDEN_TEXT, COMBINED];

/** The ids that an `except` list may hold. Light to import, since the rules are only data: `validate` reads it. */
export const RULE_IDS: readonly string[] = [...new Set(RULES.map(({ id }) => id))];
