/** The ids that an `except` list may hold. Light to import: `validate` reads it. */
export const RULE_IDS: readonly string[] = [];
