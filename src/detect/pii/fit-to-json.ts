import type { Span } from "../detector.js";

/** A passage to replace. A bare number's placeholder needs `quote` around it. */
export interface Cut extends Span {
  quote?: string;
}

interface Token {
  kind: "string" | "number" | "syntax";
  start: number;
  end: number;
}

// An object anywhere, as in a log line; an array of numbers only when it starts a line.
const OPENING = /\{\s*"|\[\s*[{"]|\[(?<=^[ \t]{0,8}\[)/gm;
const NUMBER = /-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?(?=\s*[,\]}])/y;
const SYNTAX = /[\s,]+|:(?<="\s{0,200}:)|(?:true|false|null)\b/y;
const ESCAPE = /\\(?:u[\da-fA-F]{4}|.)/y;
const NESTED_KEY = /(?<=(\\{1,15}"): ?)\d+(?=[,}])/y;

/**
 * Moves the edges of spans, given in order and apart, so that JSON in the text stays valid once they are
 * replaced: no escape is cut, no quote or comma is taken, and a number is replaced whole, by a string.
 */
export function fitToJson(text: string, spans: readonly Span[]): readonly Cut[] {
  if (!text.includes("{") && !text.includes("[") && !text.startsWith('"')) return spans;
  const cuts: Cut[] = [];
  const add = (span: Span, start: number, end: number, quote?: string) => {
    const from = Math.max(start, cuts.at(-1)?.end ?? 0);
    if (from < end) cuts.push({ type: span.type, confidence: span.confidence, start: from, end, quote });
  };

  const nextToken = jsonTokens(text);
  let token = nextToken();
  for (const span of spans) {
    for (let at = span.start; at < span.end; ) {
      while (token && token.end <= at) token = nextToken();
      if (!token || token.start > at) {
        const end = Math.min(span.end, token?.start ?? span.end);
        add(span, at, end);
        at = end;
        continue;
      }
      if (token.kind === "number") add(span, token.start, token.end, '"');
      if (token.kind === "string") {
        const floor = Math.max(token.start + 1, cuts.at(-1)?.end ?? 0);
        const start = escapeAround(text, Math.max(at, floor), floor)?.start ?? Math.max(at, floor);
        const limit = Math.min(span.end, token.end - 1);
        const end = escapeAround(text, limit, start)?.end ?? limit;
        NESTED_KEY.lastIndex = start;
        const nestedQuote = NESTED_KEY.exec(text)?.[1];
        add(span, start, end, NESTED_KEY.lastIndex === end ? nestedQuote : undefined);
      }
      at = token.end;
    }
  }
  return cuts;
}

/** The escape that `index` would split. `floor` is an offset known to be outside any escape. */
function escapeAround(text: string, index: number, floor: number) {
  for (let start = index - 1; start >= Math.max(floor, index - 5); start--) {
    if (text[start] !== "\\") continue;
    if (isEscaped(text, start, floor)) return undefined;
    ESCAPE.lastIndex = start;
    return ESCAPE.test(text) && ESCAPE.lastIndex > index ? { start, end: ESCAPE.lastIndex } : undefined;
  }
  return undefined;
}

function isEscaped(text: string, index: number, floor: number): boolean {
  let first = index;
  while (first > floor && text[first - 1] === "\\") first--;
  return (index - first) % 2 === 1;
}

/** The tokens of each stretch of JSON in the text, up to where it closes or stops being JSON. */
function jsonTokens(text: string): () => Token | undefined {
  let at = 0;
  let depth = 0;
  const isLoneString = text.startsWith('"') && stringEnd(text, 0) === text.trimEnd().length;
  const matches = (pattern: RegExp) => {
    pattern.lastIndex = at;
    return pattern.test(text);
  };
  const take = (kind: Token["kind"], end: number): Token => {
    const token = { kind, start: at, end };
    at = end;
    return token;
  };

  return () => {
    while (at < text.length) {
      if (depth === 0 && !(at === 0 && isLoneString)) {
        OPENING.lastIndex = at;
        const opening = OPENING.exec(text);
        if (!opening) return undefined;
        at = opening.index + opening[0].search(/\S/);
      }
      const character = text[at];
      if (character === '"') {
        const end = stringEnd(text, at);
        if (end > 0) return take("string", end);
      } else if (character === "{" || character === "[") {
        depth++;
        return take("syntax", at + 1);
      } else if (character === "}" || character === "]") {
        depth--;
        return take("syntax", at + 1);
      } else if (matches(SYNTAX)) return take("syntax", SYNTAX.lastIndex);
      else if (matches(NUMBER)) return take("number", NUMBER.lastIndex);
      depth = 0;
      at++;
    }
    return undefined;
  };
}

function stringEnd(text: string, start: number): number {
  let quote = text.indexOf('"', start + 1);
  while (quote > 0 && isEscaped(text, quote, start)) quote = text.indexOf('"', quote + 1);
  return quote + 1;
}
