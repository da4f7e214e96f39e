import { stripTagCharacters } from "../base/text.js";
import type { Finding } from "../detect/detector.js";
import { type Layout, type Segment, TEXT_FIELDS } from "./assemble.js";
import type { Scan } from "./scanners.js";
import { joinPieces } from "./scanners.js";

/** Each segment's injection findings. Their offsets are not kept true: actions apply to whole segments. */
export async function findInjections(segments: readonly Segment[], layouts: readonly Layout[], scan: Scan) {
  const found = new Map<Segment, Finding[]>();
  for (const segment of segments) {
    const text = TEXT_FIELDS.flatMap((field) => segment[field] || []).join("\n");
    const findings = await scan(["patterns", "classifier"], text, segment);
    // Tag characters can carry a payload, or break one up that is whole again once they are gone.
    const stripped = stripTagCharacters(text);
    const rejoined = stripped === text ? [] : await scan(["patterns", "classifier"], stripped, segment);
    found.set(segment, withNew(findings, rejoined));
  }

  for (const layout of layouts) {
    const parts = layout.map((part) =>
      typeof part === "string" ? part : { segment: part, text: stripTagCharacters(part.content) },
    );
    const [first, second] = parts.filter((part) => typeof part !== "string");
    if (!first || !second) continue;
    const joined = joinPieces(parts);
    for (const finding of await scan(["patterns"], joined.text, first.segment)) {
      // The template is trusted, so a match counts only when several values spell it out together.
      const sharers = joined.locate(finding).map(([{ segment }]) => segment);
      const isKnown = (segment: Segment) => found.get(segment)?.some((known) => covers(known, finding));
      if (sharers.length < 2 || sharers.some(isKnown)) continue;
      for (const segment of new Set(sharers)) found.get(segment)?.push(finding);
    }
  }
  return found;
}

function covers(known: Finding, other: Finding): boolean {
  return known.detector === other.detector && known.type === other.type && known.confidence >= other.confidence;
}

function withNew(known: Finding[], more: Finding[]): Finding[] {
  if (more.length === 0) return known;
  const kinds = [...new Map(known.map((each) => [`${each.detector} ${each.type} ${each.confidence}`, each])).values()];
  return [...known, ...more.filter((finding) => !kinds.some((kind) => covers(kind, finding)))];
}
