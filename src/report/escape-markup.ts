const NAMED: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };

/**
 * For text and quoted attributes in HTML and XML. `::` and `##[` are written as references too, so that a report
 * printed in a CI log holds no command for the runner.
 */
export function escapeMarkup(text: string): string {
  return text.replace(/[&<>"']|:(?=:)|(?<=##|##vso)\[/gi, (mark) => NAMED[mark] ?? `&#${mark.charCodeAt(0)};`);
}
