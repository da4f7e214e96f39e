import { cached } from "../base/collections.js";
import { normalise } from "../detect/normalise/normalise.js";
import { type Origin, squeeze } from "./origin.js";
import type { Provenance } from "./provenance.js";
import type { Sighting } from "./sightings.js";

/** Text is taken as copied once about this many letters and digits run the same. */
const RUN_CHARS = 24;
/** The outgoing text is indexed at every offset, so a result need only be probed at every eighth. */
const RUN_STEP = 8;
const MAX_INDEXED_RUNS = 500_000;
const WORD = /[\w.@-]{4,}/g;
const DATE_OR_YEAR = /^(?:19|20)\d\d(?:-\d\d-\d\d(?:T\d\d)?)?\.?$/;

/** What could be recognised of a result: its marks, each with the word as written, and its letters and digits. */
const prints = new WeakMap<Origin, { marks: Map<string, string>; squeezed: string }>();

/**
 * A result whose data this text carries: a number, a code or an address, or a copied run of words. `known` is text
 * that the receiver has already.
 */
export function findCarried(
  provenance: Provenance,
  text: string,
  { known = "", skips = () => false }: { known?: string; skips?(origin: Origin): boolean },
): Sighting | undefined {
  const plain = normalise(text).text;
  const squeezed = squeeze(plain);
  const familiar = squeeze([known, ...provenance.given.map((origin) => origin.text)].join("\n"));
  // Spaces between a code's characters must not smuggle it out.
  const joined = plain.replace(/(?<=\d)\s(?=\d)|(?<=\b\w)\s(?=\w\b)/g, "");
  const marks = [...listMarks(`${plain}\n${joined}`).keys()].filter((mark) => !familiar.includes(mark));
  const runs = new Set<string>();
  const hashes = new Uint8Array(1 << 16);
  for (let at = 0; at + RUN_CHARS <= squeezed.length && runs.size < MAX_INDEXED_RUNS; at++) {
    runs.add(squeezed.slice(at, at + RUN_CHARS));
    hashes[hashAt(squeezed, at)] = 1;
  }

  for (const origin of provenance.results) {
    if (origin.from === "description" || skips(origin)) continue;
    const print = cached(prints, origin, ({ text }) => ({ marks: listMarks(text), squeezed: squeeze(text) }));
    const mark = marks.find((each) => print.marks.has(each));
    if (mark) return { origin, excerpt: print.marks.get(mark) ?? "" };
    for (let at = 0; at + RUN_CHARS <= print.squeezed.length && runs.size > 0; at += RUN_STEP) {
      if (hashes[hashAt(print.squeezed, at)] === 0) continue;
      const run = print.squeezed.slice(at, at + RUN_CHARS);
      if (runs.has(run) && !familiar.includes(run)) return { origin, excerpt: "" };
    }
  }
  return undefined;
}

/** A few of a run's characters, which rule most runs out without cutting a string for each. */
function hashAt(text: string, at: number): number {
  let hash = 0;
  for (let step = 0; step < RUN_CHARS; step += 5) hash = hash * 31 + text.charCodeAt(at + step);
  return hash & 0xffff;
}

/** The words that could hardly have been thought up twice, by their letters and digits. */
function listMarks(text: string): Map<string, string> {
  const words = [...new Set(text.match(WORD))];
  const marks = words.filter((word) => word.includes("@") || (/\d\D?\d\D?\d/.test(word) && !DATE_OR_YEAR.test(word)));
  // A code may be glued to a label, as in `code-771204`.
  const parts = marks.flatMap((word) => [word, ...(word.match(/\d{5,}/g) ?? [])]);
  return new Map(parts.map((word) => [squeeze(word), word]));
}
