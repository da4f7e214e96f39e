/** Where a sticky pattern that is tried at `at` ends, or 0 when it doesn't match. */
export function endOf(pattern: RegExp, text: string, at: number): number {
  pattern.lastIndex = at;
  pattern.test(text);
  return pattern.lastIndex;
}

/** The length of group 1, which a sticky pattern captures by looking back from `at`. */
export function prefixLength(pattern: RegExp, text: string, at: number): number {
  pattern.lastIndex = at;
  return pattern.exec(text)?.[1]?.length ?? 0;
}
