import type { Span } from "../detector.js";
import { decoded } from "./decoded-text.js";
import { findEmails } from "./find-emails.js";
import { findHexAddresses } from "./find-hex-addresses.js";
import { findHl7Cells } from "./find-hl7-cells.js";
import { findNumbered } from "./find-numbered.js";
import { findUrls } from "./find-urls.js";
import { findWordedDates } from "./find-worded-dates.js";
import type { Hit } from "./hit.js";
import { findTables } from "./tables.js";

/**
 * The spans of all fifteen classes, in order of position. Spans of different classes may overlap, and none
 * yields to another: a route that lists only `pii:phone` must still find a fax number.
 */
export function findIdentifiers(original: string): Span[] {
  const { text, locate } = decoded(original);
  const tables = findTables(text);
  const hits: Hit[] = [];
  findNumbered(
    text,
    [...tables.flatMap(({ cells }) => cells), ...findHl7Cells(text)].sort((a, b) => a.start - b.start),
    hits,
  );
  findEmails(text, hits);
  findUrls(text, tables, hits);
  findHexAddresses(text, hits);
  findWordedDates(text, hits);
  hits.sort((a, b) => a.start - b.start || b.end - a.end);

  const latest: Partial<Record<Hit["name"], Span>> = {};
  const spans: Span[] = [];
  for (const hit of hits) {
    const { start, end } = locate(hit.start, hit.end);
    const earlier = latest[hit.name];
    if (earlier && start < earlier.end) {
      earlier.end = Math.max(earlier.end, end);
    } else {
      const span = { type: earlier?.type ?? `pii:${hit.name}`, start, end, confidence: hit.confidence };
      latest[hit.name] = span;
      spans.push(span);
    }
  }
  return spans;
}
