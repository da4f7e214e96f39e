import type { Diagnostic } from "../core/diagnostic.js";

const MAY_HOLD_SECRET =
  /key\w{0,8}["']?\s?[:=]|token["']?\s?[:=]|secret|passw|authoriz|bearer|webhook|\/\/[^\s/]{0,999}@/i;

/** Diagnostics end up in CI logs, so a line that may hold a credential is pointed at but not shown. */
export function hideSecretLines(diagnostic: Diagnostic): Diagnostic {
  const { excerpt = "", ...withoutExcerpt } = diagnostic;
  return MAY_HOLD_SECRET.test(excerpt) ? withoutExcerpt : diagnostic;
}
