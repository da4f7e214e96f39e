import { type Clock, isTimeout, systemClock, withDeadline } from "../base/clock.js";
import { groupBy } from "../base/collections.js";
import { ModelrigError } from "../base/errors.js";
import { HttpError, httpFetch } from "../base/http.js";
import { isRecord, parseJson } from "../base/json.js";
import type { Source, Tier } from "../base/screen-policy.js";
import { type TextWindow, windowsOf } from "../base/text.js";
import type { Span } from "./detector.js";
import { checkText, mergeSpans } from "./detector.js";
import { decode } from "./normalise/normalise.js";
import { knownSpanType } from "./pii/classes.js";
import { emptyStructure } from "./pii/structure/fields.js";
import { betweenDelimiters, readTables } from "./pii/structure/tables.js";

export interface SidecarConfig {
  digest: string;
  endpoint: string;
  /** For each request. A long text takes several. */
  timeoutMs: number;
}

export interface Sidecar {
  /** `sidecar:<digest>`. */
  id: string;
  /** Spans in UTF-16 offsets. Rejects with a content-free `ModelrigError` when the sidecar is down, slow or malformed. */
  scan(text: string, context: { source: Source; tier: Tier; signal?: AbortSignal }): Promise<Span[]>;
}

// NER models silently stop reading after some 384 tokens, which is about 1,500 characters of prose.
const WINDOW_CHARS = 1_000;
const OVERLAP_CHARS = 200;
const MAX_REQUESTS = 4;
const MAX_REPLY_BYTES = 1024 * 1024;

export function createSidecar(config: SidecarConfig, clock: Clock = systemClock): Sidecar {
  const inTurn = limiter(MAX_REQUESTS);
  return {
    id: `sidecar:${config.digest}`,
    async scan(original, { source, tier, signal }) {
      checkText(original);
      const { text, toOriginal } = decode(original);
      const waiting = windowsOf(text, WINDOW_CHARS, OVERLAP_CHARS).filter((window) => window.text.trim() !== "");
      waiting.reverse();
      const spans: Span[] = [];
      const work = async () => {
        for (let window = waiting.pop(); window; window = waiting.pop()) {
          const body = JSON.stringify({ text: window.text, source, tier });
          const reply = await inTurn(() => post(config, body, clock, signal));
          spans.push(...readSpans(reply, window));
        }
      };
      try {
        await Promise.all(Array.from({ length: MAX_REQUESTS }, work));
      } finally {
        waiting.length = 0;
      }
      const structure = emptyStructure();
      readTables(text, structure);
      // Windows overlap, so a name may come back twice, or once whole and once cut short.
      return [...groupBy(spans, ({ type }) => type).values()]
        .flatMap(mergeSpans)
        .flatMap((span) => betweenDelimiters(text, span, structure.tables))
        .map((span) => ({ ...span, ...toOriginal(span.start, span.end) }))
        .sort((a, b) => a.start - b.start);
    },
  };
}

async function post({ endpoint, timeoutMs }: SidecarConfig, body: string, clock: Clock, parent?: AbortSignal) {
  try {
    return await withDeadline(clock, timeoutMs, parent, async (signal) => {
      const headers = { "content-type": "application/json" };
      const response = await httpFetch(
        endpoint,
        { method: "POST", headers, body, signal },
        { maxBytes: MAX_REPLY_BYTES },
      );
      if (response.status === 200) return parseJson(await response.text());
      throw new ModelrigError(
        "sidecar/status",
        `The sidecar answered HTTP ${response.status}. Check its endpoint and its logs.`,
      );
    });
  } catch (error) {
    parent?.throwIfAborted();
    if (error instanceof HttpError) {
      if (error.reason === "too-large") throw malformed("is over 1 MiB");
      throw new ModelrigError("sidecar/unreachable", `The sidecar cannot be reached. ${error.message}`);
    }
    if (error instanceof ModelrigError) throw error;
    throw isTimeout(error)
      ? new ModelrigError(
          "sidecar/timeout",
          `The sidecar gave no answer in ${timeoutMs} ms. Allow it longer, or check its load.`,
        )
      : new ModelrigError("sidecar/unreachable", "The sidecar cannot be reached. Check that it runs at its endpoint.");
  }
}

function readSpans(reply: unknown, window: TextWindow): Span[] {
  if (!isRecord(reply) || !Array.isArray(reply.spans) || reply.error)
    throw malformed("holds no list of spans, or an error");
  // The UTF-16 offset of each code point, and of the end.
  const offsets = [window.start];
  for (const character of window.text) offsets.push((offsets.at(-1) ?? 0) + character.length);

  return reply.spans.map((span: unknown) => {
    const { start: from, end: to, type, confidence } = isRecord(span) ? span : ({} as Record<string, unknown>);
    const [start, end] = [from, to].map((offset) => (typeof offset === "number" ? offsets[offset] : undefined));
    if (start === undefined || end === undefined || start >= end) throw malformed("has a span outside the text");
    if (typeof type !== "string") throw malformed("has a span with no type");
    if (typeof confidence !== "number" || confidence < 0 || confidence > 1)
      throw malformed("has a span with no confidence from 0 to 1");
    return { type: `pii:${knownSpanType(type) ?? "other"}`, start, end, confidence };
  });
}

function malformed(fault: string): ModelrigError {
  const contract = "{spans: [{start, end, type, confidence}]}, with offsets in code points";
  return new ModelrigError("sidecar/malformed", `The sidecar's reply ${fault}. It must be ${contract}.`);
}

/** Shared by all scans, so that time spent in our own queue never counts against the sidecar's timeout. */
function limiter(slots: number) {
  const queue: (() => void)[] = [];
  let running = 0;
  return async <T>(work: () => Promise<T>): Promise<T> => {
    if (running < slots) running++;
    else await new Promise<void>((resolve) => queue.push(resolve));
    try {
      return await work();
    } finally {
      const next = queue.shift();
      if (next) next();
      else running--;
    }
  };
}
