/** Without the differences that a reader would not count: letter case, spacing and Unicode composition. */
export function folded(text: string): string {
  return text.normalize("NFC").toLowerCase().replace(/\s+/g, " ").trim();
}
