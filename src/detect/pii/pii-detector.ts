import type { Detector, Span } from "../detector.js";
import { findIdentifiers } from "./find-identifiers.js";
import type { PiiClass } from "./span-types.js";

const MAX_SHARED_TEXTS = 64;
const sharedPasses = new Map<string, Span[]>();
let forgetting = false;

export function piiDetector(name: PiiClass): Detector {
  const type = `pii:${name}`;
  return {
    id: `${type}@v1`,
    scan: (text) => sharedPass(text).flatMap((span) => (span.type === type ? { ...span } : [])),
  };
}

/** Fifteen detectors ask about the same text in turn. It is forgotten once the event loop moves on. */
function sharedPass(text: string): Span[] {
  let spans = sharedPasses.get(text);
  if (spans) return spans;
  spans = findIdentifiers(text);
  if (sharedPasses.size >= MAX_SHARED_TEXTS) sharedPasses.clear();
  sharedPasses.set(text, spans);
  if (!forgetting) {
    forgetting = true;
    setImmediate(() => {
      forgetting = false;
      sharedPasses.clear();
    });
  }
  return spans;
}
