// The passages of a judged text: finding the one that evidence quotes, allowing one, and showing them masked.
import { digest } from "../base/digest.js";
import { PHI_PACK } from "../detect/catalog.js";
import { mergeSpans } from "../detect/detector.js";
import { Placeholders } from "../detect/placeholders.js";
import { runDetectors } from "../detect/run-detectors.js";
import type { Judgement, Passage } from "./verdict.js";

/** Adds the place of a model's or a module's excerpt, if the text holds it. */
export function withPassages(judgement: Judgement, text: string): Judgement {
  const excerpt = judgement.outcome === "flagged" && !judgement.passages && judgement.evidence?.excerpt.trim();
  if (!excerpt) return judgement;
  // A model quotes a JSON string without its escapes.
  const quoted = [excerpt, JSON.stringify(excerpt).slice(1, -1)].find((each) => text.includes(each));
  if (quoted === undefined) return judgement;
  const start = text.indexOf(quoted);
  return { passages: [{ start, end: start + quoted.length }], ...judgement };
}

/** The end of a sentence or a line, also as a JSON escape, and the edge of a JSON string or a tag. */
const BREAK = /[.!?](?=[\s"<\\]|$)|[。！？\r\n\t"<>]|\\[nrt"]|$/g;

function sentencesOf(text: string): Passage[] {
  const sentences: Passage[] = [];
  let from = 0;
  for (const { 0: mark, index } of text.matchAll(BREAK)) {
    const rest = text.slice(from, index).trimStart();
    if (rest) sentences.push({ start: index - rest.length, end: index - rest.length + rest.trimEnd().length });
    from = index + mark.length;
  }
  return sentences;
}

/** Each passage, widened to whole sentences. With none, the whole text is the one passage. */
export function inWholeSentences(text: string, passages: readonly Passage[] = []): Passage[] {
  const sentences = sentencesOf(text);
  return (passages.length > 0 ? passages : [{ start: 0, end: text.length }]).flatMap((passage) => {
    const touched = sentences.filter(({ start, end }) => start < passage.end && end > passage.start);
    const [first, last] = [touched[0], touched.at(-1)];
    return first && last ? [{ ...passage, start: first.start, end: last.end }] : [];
  });
}

/** An entry of `allow`. The length lets a text be searched for the passage, which the digest alone would not. */
export function allowEntry(text: string, { start, end }: Passage): string {
  return `${end - start}:${digest(text.slice(start, end))}`;
}

/**
 * The text with spaces in place of each allowed passage. The rest is still judged, so an attack gains no cover from
 * standing beside one. A passage counts only as whole sentences, and only to the letter.
 */
export function withoutAllowed(text: string, allow: ReadonlySet<string>): string {
  if (allow.size === 0) return text;
  const lengths = [...new Set(Array.from(allow, (entry) => Number.parseInt(entry, 10)))].sort((a, b) => b - a);
  const sentences = sentencesOf(text);
  const isEnd = new Uint8Array(text.length + 1);
  for (const { end } of sentences) isEnd[end] = 1;
  let rest = "";
  for (const { start } of sentences) {
    const length = lengths.find(
      (each) => isEnd[start + each] && allow.has(allowEntry(text, { start, end: start + each })),
    );
    if (length) rest = (rest + text.slice(rest.length, start)).padEnd(start + length);
  }
  return rest + text.slice(rest.length);
}

/** Identifiers are found this far past a cut, so that none is cut in half, or from its label, and missed. */
const MARGIN_CHARS = 400;

/** Up to `most` characters around the first passage, with identifiers masked, and the passages' places in them. */
export async function maskedExcerpt(text: string, passages: readonly Passage[], most: number) {
  const { start = 0, end = 0 } = passages[0] ?? {};
  const from = Math.max(0, Math.min(start, Math.floor((start + end - most) / 2), text.length - most));
  const to = Math.min(text.length, from + most);
  const offset = Math.max(0, from - MARGIN_CHARS);
  const findings = mergeSpans(await runDetectors(text.slice(offset, to + MARGIN_CHARS), { detectors: [PHI_PACK] })).map(
    (each) => ({ ...each, start: each.start + offset, end: each.end + offset }),
  );
  const placeholders = new Placeholders();
  const maskPiece = (first: number, last: number) =>
    placeholders.replace(
      text.slice(first, last),
      findings
        .filter((each) => each.start < last && each.end > first)
        .map((each) => ({
          ...each,
          start: Math.max(each.start, first) - first,
          end: Math.min(each.end, last) - first,
        })),
    );

  // A passage takes in the whole of an identifier that it touches, which would otherwise get two placeholders.
  const divided = (place: number) => findings.find((each) => each.start < place && place < each.end);
  const shown = passages
    .filter((each) => each.start < to && each.end > from)
    .map((each) => ({
      ...each,
      start: divided(each.start)?.start ?? each.start,
      end: divided(each.end)?.end ?? each.end,
    }));
  const inside = (place: number) => Math.min(to, Math.max(from, place));
  const cuts = [...new Set([...shown.flatMap((each) => [each.start, each.end]), to].map(inside))].sort((a, b) => a - b);
  let masked = from > 0 ? "…" : "";
  const places = new Map<number, number>();
  for (const [index, cut] of cuts.entries()) {
    masked += maskPiece(cuts[index - 1] ?? from, cut);
    places.set(cut, masked.length);
  }
  const moved = (place: number) => places.get(inside(place)) ?? 0;
  return {
    text: to < text.length ? `${masked}…` : masked,
    passages: shown.map((each): Passage => ({ ...each, start: moved(each.start), end: moved(each.end) })),
  };
}
