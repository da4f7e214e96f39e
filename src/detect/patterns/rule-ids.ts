import { RULES } from "./rules/pack.js";

/** The ids that an `except` list may hold. Light to import, since the rules are only data: `validate` reads it. */
export const RULE_IDS: readonly string[] = RULES.map(({ id }) => id);
